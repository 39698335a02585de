package org.securekeeper.bench;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One round at a fixed rate, whatever the server does. Latency counts from when a call was due, so
 * a stall is charged to every call that it holds up.
 */
final class PacedLoop implements WireSession.Listener {
  private final List<WireSession> sessions;
  private final Supplier<Call> calls;
  private final double intervalNanos;
  private final long total;
  private final long start = System.nanoTime();
  private final Tally tally = new Tally();
  private final CompletableFuture<Tally> done = new CompletableFuture<>();
  private long sent;

  private PacedLoop(
      List<WireSession> sessions, double perSecond, Supplier<Call> calls, Duration length) {
    this.sessions = sessions;
    this.calls = calls;
    this.intervalNanos = 1e9 / perSecond;
    this.total = Math.max(1, Math.round(length.toNanos() / intervalNanos));
  }

  static CompletableFuture<Tally> start(
      List<WireSession> sessions, double perSecond, Supplier<Call> calls, Duration length) {
    PacedLoop loop = new PacedLoop(sessions, perSecond, calls, length);
    loop.sendDue();
    return loop.done;
  }

  // If the timer's task fails, the round never ends, and the generator's deadline reports that.
  @SuppressWarnings("FutureReturnValueIgnored")
  private void sendDue() {
    while (sent < total) {
      long due = start + (long) (sent * intervalNanos);
      long wait = due - System.nanoTime();
      WireSession session = sessions.get((int) (sent % sessions.size()));
      if (wait > 0) {
        session.channel().eventLoop().schedule(this::sendDue, wait, TimeUnit.NANOSECONDS);
        return;
      }
      sent++;
      session.send(calls.get(), due, this);
      session.flush();
    }
  }

  @Override
  public void finished(WireSession session, long startNanos, boolean right) {
    tally.add(System.nanoTime() - startNanos, right);
    if (tally.operations() + tally.errors() == total) {
      done.complete(tally);
    }
  }
}

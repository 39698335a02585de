package org.securekeeper.bench;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One round in which each session keeps a fixed number of calls in flight. */
final class ClosedLoop implements WireSession.Listener {
  private final Supplier<@Nullable Call> calls;
  private final long deadline;
  private final Tally tally = new Tally();
  private final CompletableFuture<Tally> done = new CompletableFuture<>();

  // Starts at one, so that the round cannot end while the first calls are being sent.
  private int inFlight = 1;

  private ClosedLoop(Supplier<@Nullable Call> calls, Duration length) {
    this.calls = calls;
    this.deadline = System.nanoTime() + length.toNanos();
  }

  /** Runs until the time is up or {@code calls} gives null. */
  static CompletableFuture<Tally> start(
      List<WireSession> sessions, int depth, Supplier<@Nullable Call> calls, Duration length) {
    ClosedLoop loop = new ClosedLoop(calls, length);
    for (WireSession session : sessions) {
      for (int i = 0; i < depth; i++) {
        loop.sendNext(session, System.nanoTime());
      }
      session.flush();
    }
    loop.countDown();
    return loop.done;
  }

  @Override
  public void finished(WireSession session, long startNanos, boolean right) {
    long now = System.nanoTime();
    tally.add(now - startNanos, right);
    if (now - deadline < 0 && session.channel().isActive()) {
      sendNext(session, now);
    }
    countDown();
  }

  private void sendNext(WireSession session, long now) {
    Call call = calls.get();
    if (call != null) {
      inFlight++;
      session.send(call, now, this);
    }
  }

  private void countDown() {
    if (--inFlight == 0) {
      done.complete(tally);
    }
  }
}

package org.securekeeper.server.entry;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.server.CommitBatch;
import org.jspecify.annotations.Nullable;

/**
 * The work of one event loop. Its connections wait here until the loop has read all its sockets, so
 * that those which share an enclave share a call, and all share a call into the ledger.
 */
final class Turn {
  private static final FastThreadLocal<@Nullable Turn> OWN = new FastThreadLocal<>();

  /** One for requests, and one for the replies to those that were answered at once. */
  private static final int PASSES = 2;

  private final EventLoop loop;
  private final Queue<EntryHandler> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Runnable task = this::run;
  private final Runnable wake = this::wake;
  private final List<EntryHandler> due = new ArrayList<>();
  private final Batch batch = new Batch();

  private Turn(EventLoop loop) {
    this.loop = loop;
  }

  /** Call this on the loop's own thread. */
  static Turn of(EventLoop loop) {
    Turn turn = OWN.get();
    if (turn == null) {
      turn = new Turn(loop);
      OWN.set(turn);
    }
    return turn;
  }

  /** Any thread may add a connection. */
  void add(EntryHandler connection) {
    waiting.add(connection);
    if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
      CommitBatch.afterwards(wake);
    }
  }

  /** Serves one connection out of turn. */
  void serveNow(EntryHandler connection) {
    if (connection.prepare()) {
      batch.pump(List.of(connection));
    }
  }

  private void wake() {
    try {
      loop.execute(task);
    } catch (RejectedExecutionException shuttingDown) {
      waiting.clear();
    }
  }

  private void run() {
    try {
      for (int pass = 0; pass < PASSES; pass++) {
        pass();
      }
    } finally {
      scheduled.set(false);
      if (!waiting.isEmpty() && scheduled.compareAndSet(false, true)) {
        wake();
      }
    }
  }

  private void pass() {
    try {
      for (EntryHandler next; (next = waiting.poll()) != null; ) {
        due.add(next);
      }
      due.removeIf(connection -> !connection.takeTurn());
      due.sort(EntryHandler.BY_ENCLAVE);
      batch.pump(due);
    } finally {
      due.clear();
    }
  }
}

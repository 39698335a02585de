package org.apache.zookeeper.server;

import java.io.Flushable;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Stands behind a standalone server's log, which answers all that one {@code fsync} has covered in
 * a row. An event loop is woken once for a millisecond of that row, where each reply would wake it.
 */
public final class CommitBatch implements RequestProcessor, Flushable {
  private static final ThreadLocal<@Nullable CommitBatch> UNDER_WAY = new ThreadLocal<>();
  private static final long PATIENCE_NANOS = 1_000_000;

  private final RequestProcessor next;
  private final Set<Runnable> wakes = new HashSet<>();
  private long since;

  CommitBatch(RequestProcessor next) {
    this.next = next;
  }

  /** Runs {@code wake} with the others of this thread's batch, or at once if it has none. */
  public static void afterwards(Runnable wake) {
    CommitBatch batch = UNDER_WAY.get();
    if (batch == null) {
      wake.run();
    } else if (batch.wakes.add(wake) && batch.wakes.size() == 1) {
      batch.since = System.nanoTime();
    }
  }

  @Override
  public void processRequest(Request request) throws RequestProcessorException {
    UNDER_WAY.set(this);
    try {
      next.processRequest(request);
    } finally {
      UNDER_WAY.set(null);
    }
    if (System.nanoTime() - since > PATIENCE_NANOS) {
      flush();
    }
  }

  @Override
  public void flush() {
    wakes.forEach(Runnable::run);
    wakes.clear();
  }

  @Override
  public void shutdown() {
    next.shutdown();
  }
}

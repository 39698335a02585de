package org.apache.zookeeper.server;

import java.io.Flushable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stands behind a standalone server's log, which answers all that one {@code fsync} has covered in
 * a row. An event loop is woken once at the end of that row, where each reply would wake it.
 */
public final class CommitBatch implements RequestProcessor, Flushable {
  private static final ThreadLocal<@Nullable CommitBatch> UNDER_WAY = new ThreadLocal<>();

  private final RequestProcessor next;
  private final List<Runnable> wakes = new ArrayList<>();

  private CommitBatch(RequestProcessor next) {
    this.next = next;
  }

  /** Before the first request. */
  static void installBehind(SyncRequestProcessor log) {
    Private.BEHIND_LOG.set(log, new CommitBatch(Private.BEHIND_LOG.get(log)));
  }

  /** Runs {@code wake} at the end of this thread's batch, or at once if it has none. */
  public static void afterwards(Runnable wake) {
    CommitBatch batch = UNDER_WAY.get();
    if (batch == null) {
      wake.run();
    } else {
      batch.wakes.add(wake);
    }
  }

  @Override
  public void processRequest(Request request) throws RequestProcessorException {
    UNDER_WAY.set(this);
    try {
      next.processRequest(request);
    } catch (RequestProcessorException | RuntimeException | Error e) {
      flush();
      throw e;
    }
  }

  @Override
  public void flush() {
    UNDER_WAY.set(null);
    wakes.forEach(Runnable::run);
    wakes.clear();
  }

  @Override
  public void shutdown() {
    next.shutdown();
  }
}

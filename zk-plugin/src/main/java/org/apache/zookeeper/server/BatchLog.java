package org.apache.zookeeper.server;

import java.io.Flushable;
import java.io.IOException;

/** The thread that writes the log. All that one {@code fsync} covers goes on as one batch. */
public final class BatchLog extends SyncRequestProcessor {
  /** On a standalone server this thread makes the replies, and the event loop has nothing else. */
  private static final long PATIENCE_NANOS = 300_000;

  private record Behind(RequestProcessor next) implements RequestProcessor, Flushable {
    @Override
    public void processRequest(Request request) throws RequestProcessorException {
      Wakes.hold(PATIENCE_NANOS);
      next.processRequest(request);
    }

    @Override
    public void flush() throws IOException {
      Wakes.release();
      if (next instanceof Flushable buffered) {
        buffered.flush();
      }
    }

    @Override
    public void shutdown() {
      next.shutdown();
    }
  }

  public BatchLog(ZooKeeperServer server, RequestProcessor next) {
    super(server, new Behind(next));
    Private.LOG_QUEUE.set(this, new BatchQueue<>());
  }

  /**
   * It waits for the thread, so it must wake it at once. A leader out of zxids stops in mid-batch.
   */
  @Override
  public void shutdown() {
    Wakes.release();
    super.shutdown();
  }
}

package org.apache.zookeeper.server;

import java.io.Flushable;
import java.io.IOException;
import org.apache.zookeeper.server.quorum.QuorumPacket;
import org.jspecify.annotations.Nullable;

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

  /**
   * ZooKeeper would write a transaction anew for the log, though its proposal has the same bytes.
   */
  private static final class Proposed extends Request {
    private final byte[] bytes;

    Proposed(Request request, byte[] bytes) {
      super(request.getHdr(), request.getTxn(), request.getTxnDigest());
      this.bytes = bytes;
    }

    @Override
    public byte[] getSerializeData() {
      return bytes;
    }
  }

  private @Nullable QuorumPacket proposal;

  public BatchLog(ZooKeeperServer server, RequestProcessor next) {
    super(server, new Behind(next));
    Private.LOG_QUEUE.set(this, new BatchQueue<>());
  }

  /** Call this on the thread that next passes on this proposal's request. */
  public void expect(QuorumPacket next) {
    proposal = next;
  }

  @Override
  public void processRequest(Request request) {
    QuorumPacket expected = proposal;
    if (expected != null && expected.getZxid() == request.zxid) {
      proposal = null;
      super.processRequest(new Proposed(request, expected.getData()));
    } else {
      super.processRequest(request);
    }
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

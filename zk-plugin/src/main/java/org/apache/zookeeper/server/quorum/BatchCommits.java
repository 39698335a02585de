package org.apache.zookeeper.server.quorum;

import org.apache.zookeeper.server.Bell;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.RequestProcessor;
import org.apache.zookeeper.server.Wakes;

/**
 * The thread that applies transactions. It waits here, so that ZooKeeper's own calls wake nobody.
 */
final class BatchCommits extends CommitProcessor {
  private final Bell bell = new Bell();

  BatchCommits(RequestProcessor next, QuorumZooKeeperServer server, boolean matchSyncs) {
    super(
        next, Long.toString(server.getServerId()), matchSyncs, server.getZooKeeperServerListener());
  }

  /** A write can do nothing before its commit. */
  @Override
  public void processRequest(Request request) {
    super.processRequest(request);
    if (!needCommit(request)) {
      bell.ring();
    }
  }

  @Override
  public void commit(Request request) {
    super.commit(request);
    bell.ring();
  }

  @Override
  protected void endOfIteration() {
    try {
      if (isIdle()) {
        bell.await(() -> stopped || !isIdle());
      }
      Wakes.hold();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean isIdle() {
    return committedRequests.isEmpty() && queuedRequests.isEmpty();
  }

  @Override
  public void shutdown() {
    super.shutdown();
    bell.ring();
  }
}

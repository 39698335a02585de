package org.apache.zookeeper.server;

import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.server.quorum.LearnerZooKeeperServer;

/**
 * Answers a read on the event loop that brought it, with ZooKeeper's own last processor. A read
 * that is in any way unusual is left to the pipeline, which has the right error for it.
 */
final class DirectReads {
  private final ZooKeeperServer server;
  private final FinalRequestProcessor last;
  private volatile boolean closed;

  DirectReads(ZooKeeperServer server) {
    this.server = server;
    this.last = new FinalRequestProcessor(server);
  }

  /** Returns false, having sent nothing, if the request must take the long way. */
  boolean answer(Request request) {
    if (!HookedCnxn.isLoneRead(request)
        || !(server.getZKDatabase() instanceof HookedDatabase database)
        || !sessionIsGood(request)) {
      return false;
    }
    // An event loop waits for no transaction, which may fire a million watches.
    long stamp = database.tree.tryReadLock();
    if (stamp == 0) {
      return false;
    }
    try {
      if (closed) {
        return false;
      }
      server.incInProcess();
      last.processRequest(request);
      return true;
    } finally {
      database.tree.unlockRead(stamp);
    }
  }

  /** Waits for the reads under way. Next, the tree takes transactions that may never commit. */
  void close() {
    closed = true;
    if (server.getZKDatabase() instanceof HookedDatabase database) {
      database.tree.unlockWrite(database.tree.writeLock());
    }
  }

  /**
   * What the pipeline checks. On a follower or an observer it does not ask who owns the session.
   */
  private boolean sessionIsGood(Request request) {
    try {
      server.touch(request.cnxn);
      if (!(server instanceof LearnerZooKeeperServer)) {
        server.sessionTracker.checkSession(request.sessionId, request.getOwner());
      }
      return true;
    } catch (ZooKeeperServer.MissingSessionException | KeeperException e) {
      return false;
    }
  }
}

package org.apache.zookeeper.server;

import org.apache.jute.Record;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.proto.CheckVersionRequest;
import org.apache.zookeeper.txn.CreateTxn;

/**
 * Lets the owner's restore raise a parent's counter. In a multi of the owner's, a check of version
 * -1 - N passes, and the create behind it leaves the counter at N or more. ZooKeeper logs each
 * create with its parent's new counter, so a stock server replays this too.
 */
public final class CounterRaise {
  /** Among the ids of a connection, it marks the owner's. No client can get it by itself. */
  public static final Id OWNER = new Id("super", "owner");

  private final ZooKeeperServer server;
  private int wanted;

  CounterRaise(ZooKeeperServer server) {
    this.server = server;
  }

  /** Call this after each request. */
  void reset() {
    if (wanted > 0) {
      wanted = 0;
      ignoreQuotas(false);
    }
  }

  /** Returns the operation for ZooKeeper to prepare. */
  Record before(Request request, Record operation) {
    if (operation instanceof CheckVersionRequest check
        && check.getVersion() < -1
        && request.authInfo.contains(OWNER)) {
      wanted = -1 - check.getVersion();
      // The owner deletes that node in the same multi.
      ignoreQuotas(true);
      return new CheckVersionRequest(check.getPath(), -1);
    }
    return operation;
  }

  /** The delete that follows makes ZooKeeper's digest of the parent anew. */
  void after(Request request) {
    if (wanted > 0 && request.getTxn() instanceof CreateTxn create) {
      create.setParentCVersion(Math.max(wanted, create.getParentCVersion()));
      String parent = create.getPath().substring(0, create.getPath().lastIndexOf('/'));
      synchronized (server.outstandingChanges) {
        server.outstandingChangesForPath.get(parent).stat.setCversion(create.getParentCVersion());
      }
      reset();
    }
  }

  private void ignoreQuotas(boolean ignored) {
    ((HookedDatabase) server.getZKDatabase()).ignoresQuotas =
        ignored ? Thread.currentThread() : null;
  }
}

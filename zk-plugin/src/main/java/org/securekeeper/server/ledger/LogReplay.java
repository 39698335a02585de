package org.securekeeper.server.ledger;

import java.io.IOException;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.TxnLog.TxnIterator;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.server.util.ZxidUtils;

/** Brings a feed forward from ZooKeeper's log files. */
final class LogReplay {
  private static final int BATCH = 4096;

  private LogReplay() {}

  /** Returns whether the files had every transaction up to {@code goal}. */
  static boolean feed(Feed feed, FileTxnSnapLog storage, long goal) throws IOException {
    // Zxids do not show where an epoch ends, so only a log that knows this one can be trusted to.
    boolean anchored =
        Journal.opensAnEpoch(feed.lastZxid()) || hasSnapshotAt(storage, feed.lastZxid());
    try (TxnIterator log = storage.readTxnLog(feed.lastZxid())) {
      int count = 0;
      for (boolean more = log.getHeader() != null; more; more = log.next()) {
        long zxid = log.getHeader().getZxid();
        if (zxid > feed.lastZxid()) {
          boolean nextEpoch = anchored && ZxidUtils.getCounterFromZxid(zxid) == 1;
          if (zxid > goal || (zxid != feed.lastZxid() + 1 && !nextEpoch)) {
            return false;
          }
          feed.append(Entry.of(log.getHeader(), log.getTxn()));
          if (++count % BATCH == 0) {
            feed.drain();
          }
        }
        if (zxid == goal) {
          return true;
        }
        anchored |= zxid == feed.lastZxid();
      }
    }
    return false;
  }

  private static boolean hasSnapshotAt(FileTxnSnapLog storage, long zxid) throws IOException {
    return storage.findNRecentSnapshots(Integer.MAX_VALUE).stream()
        .anyMatch(file -> Util.getZxidFromName(file.getName(), "snapshot") == zxid);
  }
}

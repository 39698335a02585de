package org.apache.zookeeper.server;

import java.util.concurrent.locks.StampedLock;
import org.apache.jute.Record;
import org.apache.zookeeper.server.DataTree.ProcessTxnResult;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.txn.TxnDigest;
import org.apache.zookeeper.txn.TxnHeader;

/**
 * A database that any thread may read. ZooKeeper's pipeline never runs a read beside a transaction,
 * and the order of replies and watch events rests on that. A lock keeps it so for the reads that go
 * round the pipeline.
 */
public class SharedDatabase extends ZKDatabase {
  final StampedLock tree = new StampedLock();

  public SharedDatabase(FileTxnSnapLog storage) {
    super(storage);
  }

  @Override
  public final ProcessTxnResult processTxn(TxnHeader header, Record txn, TxnDigest digest) {
    long stamp = tree.writeLock();
    try {
      return apply(header, txn, digest);
    } finally {
      tree.unlockWrite(stamp);
    }
  }

  /** Changes the tree and fires its watches, while nothing reads it. */
  protected ProcessTxnResult apply(TxnHeader header, Record txn, TxnDigest digest) {
    return super.processTxn(header, txn, digest);
  }
}

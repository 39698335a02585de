package org.securekeeper.server.ledger;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.InputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.server.DataTree.ProcessTxnResult;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.SharedDatabase;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnDigest;
import org.apache.zookeeper.txn.TxnHeader;

/** ZooKeeper's database, which tells the {@link Journal} of every way in which its tree changes. */
final class LedgerDatabase extends SharedDatabase {
  private final Journal journal;
  private final Runnable onSnapshotFromLeader;
  private volatile boolean replaying;
  private boolean replaced;

  LedgerDatabase(FileTxnSnapLog storage, Journal journal, Runnable onSnapshotFromLeader) {
    super(storage);
    this.journal = journal;
    this.onSnapshotFromLeader = onSnapshotFromLeader;
  }

  /** The entry comes first, so that the events which applying fires are asked about behind it. */
  @Override
  protected ProcessTxnResult apply(TxnHeader header, Record txn, TxnDigest digest) {
    journal.add(header, txn);
    return LogRecord.isIn(txn)
        ? unwrap(header, (MultiTxn) txn, digest)
        : super.apply(header, txn, digest);
  }

  /** Gives the result that stock would have given for the client's request. */
  private ProcessTxnResult unwrap(TxnHeader header, MultiTxn wrapped, TxnDigest digest) {
    List<Txn> parts = new ArrayList<>();
    for (Txn part : wrapped.getTxns().subList(1, wrapped.getTxns().size())) {
      parts.add(new Txn(part.getType(), part.getData()));
    }
    ProcessTxnResult whole = super.apply(header, new MultiTxn(parts), digest);
    if (LogRecord.askedForMulti(wrapped) || whole.multiResult.isEmpty()) {
      return whole;
    }
    // A multi that could not be read ends here too. With no parts, its reply is MARSHALLINGERROR.
    ProcessTxnResult only = whole.multiResult.get(0);
    if (only.path == null) {
      only.path = ""; // ZooKeeper's statistics of paths take no null, even for an error.
    }
    return only;
  }

  @Override
  public long loadDataBase() throws IOException {
    long zxid = super.loadDataBase();
    journal.restartAt(zxid);
    return zxid;
  }

  /** Applies what was logged and perhaps never committed, as a term ends. */
  @Override
  public long fastForwardDataBase() throws IOException {
    journal.endTerm();
    replaying = true;
    try {
      return super.fastForwardDataBase();
    } finally {
      replaying = false;
    }
  }

  @Override
  public void addCommittedProposal(Request request) {
    if (replaying) {
      journal.add(request.getHdr(), request.getTxn());
    }
    super.addCommittedProposal(request);
  }

  @Override
  public void deserializeSnapshot(InputArchive leader) throws IOException {
    onSnapshotFromLeader.run();
    super.deserializeSnapshot(leader);
    replaced = true;
  }

  /** A snapshot's zxid comes after it. A new leader calls this too, with no transaction's zxid. */
  @Override
  public void setlastProcessedZxid(long zxid) {
    super.setlastProcessedZxid(zxid);
    if (replaced) {
      replaced = false;
      journal.jumpTo(zxid);
    }
  }
}

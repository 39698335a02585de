package org.securekeeper.server.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.apache.jute.Record;
import org.apache.zookeeper.server.DataTree.ProcessTxnResult;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnHeader;

/** Keeps the {@link Journal} level with ZooKeeper's tree, and the ledger's records out of that. */
record JournalKeeper(Journal journal, Pulses pulses, LongConsumer onJump)
    implements HookedDatabase.Observer {
  /** The entry comes first, so that the events which applying fires are asked about behind it. */
  @Override
  public ProcessTxnResult apply(
      TxnHeader header, Record txn, Function<Record, ProcessTxnResult> tree) {
    journal.add(header, txn);
    pulses.applied(header);
    return LogRecord.isIn(txn) ? unwrap((MultiTxn) txn, tree) : tree.apply(txn);
  }

  /** Gives the result that stock would have given for the client's request. */
  private static ProcessTxnResult unwrap(
      MultiTxn wrapped, Function<Record, ProcessTxnResult> tree) {
    List<Txn> parts = new ArrayList<>();
    for (Txn part : wrapped.getTxns().subList(1, wrapped.getTxns().size())) {
      parts.add(new Txn(part.getType(), part.getData()));
    }
    ProcessTxnResult whole = tree.apply(new MultiTxn(parts));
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
  public void loaded(long zxid) {
    journal.restartAt(zxid);
  }

  @Override
  public void beforeReplay() {
    journal.endTerm();
  }

  @Override
  public void replayed(TxnHeader header, Record txn) {
    journal.add(header, txn);
  }

  @Override
  public void afterLeadersSnapshot(long zxid) {
    journal.restartAt(zxid);
    onJump.accept(zxid);
  }
}

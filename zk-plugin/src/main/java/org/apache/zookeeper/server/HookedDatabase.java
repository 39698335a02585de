package org.apache.zookeeper.server;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.StampedLock;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.jute.InputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;
import org.apache.zookeeper.server.DataTree.ProcessTxnResult;
import org.apache.zookeeper.server.quorum.Leader.Proposal;
import org.apache.zookeeper.server.quorum.LearnerHandler;
import org.apache.zookeeper.txn.TxnDigest;
import org.apache.zookeeper.txn.TxnHeader;
import org.jspecify.annotations.Nullable;

/** ZooKeeper's database, which tells an observer of every way in which its tree changes. */
public final class HookedDatabase extends ZKDatabase {
  private static final ThreadLocal<@Nullable LogAhead> AHEAD = new ThreadLocal<>();

  public interface Observer {
    /** Has {@code tree} apply a transaction and fire its watches, while nothing reads it. */
    ProcessTxnResult apply(TxnHeader header, Record txn, Function<Record, ProcessTxnResult> tree);

    /** The tree has been read from this server's own files. */
    void loaded(long zxid);

    /** A term ends, and what was logged and perhaps never committed is about to be applied. */
    void beforeReplay();

    void replayed(TxnHeader header, Record txn);

    /** The tree is a leader's snapshot, which is not on this server's disk yet. */
    void afterLeadersSnapshot(long zxid);
  }

  /**
   * ZooKeeper's pipeline never runs a read beside a transaction, and the order of replies and watch
   * events rests on that. This keeps it so for the reads that go round the pipeline.
   */
  final StampedLock tree = new StampedLock();

  /** Each hears of a transaction just before it is applied, while nothing reads the tree. */
  public final List<BiConsumer<TxnHeader, Record>> listeners = new CopyOnWriteArrayList<>();

  /** This thread finds no limit in any quota. */
  volatile Thread ignoresQuotas;

  private final Observer observer;
  private volatile boolean replaying;
  private boolean replaced;

  public HookedDatabase(GuardedStorage storage, Observer observer) {
    super(storage);
    this.observer = observer;
  }

  @Override
  public DataTree createDataTree() {
    return new ReplayableTree();
  }

  public GuardedStorage storage() {
    return (GuardedStorage) snapLog;
  }

  /** Any thread may read the tree in this way. Writes wait meanwhile. */
  public <T> T betweenTransactions(Supplier<T> read) {
    long stamp = tree.readLock();
    try {
      return read.get();
    } finally {
      tree.unlockRead(stamp);
    }
  }

  @Override
  public ProcessTxnResult processTxn(TxnHeader header, Record txn, TxnDigest digest) {
    long stamp = tree.writeLock();
    try {
      listeners.forEach(listener -> listener.accept(header, txn));
      return observer.apply(header, txn, chosen -> super.processTxn(header, chosen, digest));
    } finally {
      tree.unlockWrite(stamp);
    }
  }

  @Override
  public DataNode getNode(String path) {
    return Thread.currentThread() == ignoresQuotas && path.endsWith("/" + Quotas.limitNode)
        ? new DataNode(new StatsTrack().getStatsBytes(), null, null)
        : super.getNode(path);
  }

  /** Call this on the thread that is about to bring a learner up to date. */
  public void readLogAfter(long learnersZxid) {
    if (learnersZxid < getminCommittedLog()
        && isTxnLogSyncEnabled()
        && !Boolean.getBoolean(LearnerHandler.FORCE_SNAP_SYNC)) {
      var log = super.getProposalsFromTxnLog(learnersZxid, calculateTxnLogSizeLimit());
      AHEAD.set(new LogAhead(learnersZxid, log, this::getminCommittedLog));
    }
  }

  @Override
  public Iterator<Proposal> getProposalsFromTxnLog(long zxid, long sizeLimit) {
    LogAhead log = AHEAD.get();
    AHEAD.remove();
    return log != null && log.learnersZxid == zxid
        ? log
        : super.getProposalsFromTxnLog(zxid, sizeLimit);
  }

  @Override
  public long loadDataBase() throws IOException {
    long zxid = super.loadDataBase();
    observer.loaded(zxid);
    return zxid;
  }

  @Override
  public long fastForwardDataBase() throws IOException {
    observer.beforeReplay();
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
      observer.replayed(request.getHdr(), request.getTxn());
    }
    super.addCommittedProposal(request);
  }

  @Override
  public void deserializeSnapshot(InputArchive leader) throws IOException {
    super.deserializeSnapshot(leader);
    replaced = true;
  }

  /** A snapshot's zxid comes after it. A new leader calls this too, with no transaction's zxid. */
  @Override
  public void setlastProcessedZxid(long zxid) {
    super.setlastProcessedZxid(zxid);
    if (replaced) {
      replaced = false;
      observer.afterLeadersSnapshot(zxid);
    }
  }
}

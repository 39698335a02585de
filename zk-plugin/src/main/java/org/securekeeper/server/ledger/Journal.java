package org.securekeeper.server.ledger;

import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.jute.Record;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.apache.zookeeper.txn.TxnHeader;
import org.jspecify.annotations.Nullable;

/**
 * The latest transactions that the tree has applied, and the feed that gets each next one.
 *
 * <p>A ledger can take nothing back, and between terms the tree holds what a new leader may undo.
 * So a feed is joined only during a term: while ZooKeeper leads, or is up to date with a leader.
 */
final class Journal {
  private static final int KEPT_BYTES = 4 << 20;

  /** How a feed's last entry lies to the tree. */
  enum Fit {
    JOINED,
    /** There is no term, or the tree has not come that far yet. */
    EARLY,
    /** The log files may have what is missing. */
    BEHIND,
    /** Nothing here leads on from it. */
    APART
  }

  private final BooleanSupplier ledgerIsOn;
  private final Runnable onEntry;
  private final ArrayDeque<Entry> recent = new ArrayDeque<>();
  private long recentBytes;

  /** The zxid before the first recent entry, and that of the last. */
  private long start;

  private long last;

  private boolean inTerm;
  private volatile @Nullable Feed joined;
  private @Nullable Feed resting;

  Journal(BooleanSupplier ledgerIsOn, Runnable onEntry) {
    this.ledgerIsOn = ledgerIsOn;
    this.onEntry = onEntry;
  }

  /** The feed that is level with the tree, so that a question put to it is about this moment. */
  @Nullable Feed joined() {
    return joined;
  }

  synchronized long start() {
    return start;
  }

  synchronized long last() {
    return last;
  }

  void add(TxnHeader header, Record txn) {
    add(header.getZxid(), () -> Entry.of(header, txn));
  }

  synchronized void add(long zxid, Supplier<Entry> transaction) {
    if (zxid <= last) {
      return;
    }
    if (!ledgerIsOn.getAsBoolean()) {
      restartAt(zxid);
      return;
    }
    Entry entry = transaction.get();
    last = zxid;
    recent.add(entry);
    recentBytes += entry.weight();
    while (recentBytes > KEPT_BYTES) {
      Entry oldest = recent.remove();
      recentBytes -= oldest.weight();
      start = oldest.zxid();
    }
    Feed feed = joined;
    if (feed != null) {
      feed.append(entry);
      onEntry.run();
    }
  }

  /** The tree stands at this zxid, and only the log files say how it came there. */
  synchronized void restartAt(long zxid) {
    joined = null;
    recent.clear();
    recentBytes = 0;
    start = zxid;
    last = zxid;
  }

  /** Takes the last term's feed up again at once, so that an election costs no extra wait. */
  synchronized void beginTerm() {
    inTerm = true;
    if (resting != null) {
      join(resting);
      resting = null;
    }
  }

  synchronized void endTerm() {
    inTerm = false;
    if (joined != null) {
      resting = joined;
      joined = null;
    }
  }

  synchronized Fit join(Feed feed) {
    long fed = feed.lastZxid();
    if (!inTerm || fed > last) {
      return Fit.EARLY;
    }
    if (fed < start) {
      return Fit.BEHIND;
    }
    if (fed != start
        && !opensAnEpoch(fed)
        && recent.stream().noneMatch(entry -> entry.zxid() == fed)) {
      return Fit.APART;
    }
    recent.stream().filter(entry -> entry.zxid() > fed).forEach(feed::append);
    joined = feed;
    onEntry.run();
    return Fit.JOINED;
  }

  synchronized void leave() {
    joined = null;
    resting = null;
  }

  /** Such a zxid is no transaction's. */
  static boolean opensAnEpoch(long zxid) {
    return ZxidUtils.getCounterFromZxid(zxid) == 0;
  }
}

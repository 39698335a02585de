package org.securekeeper.server.ledger;

import java.io.IOException;
import java.util.function.Predicate;
import org.apache.zookeeper.server.util.ZxidUtils;

/** Reads transactions with no gap from ZooKeeper's log files, between two {@link Jump}s. */
final class LogReplay {
  private final Predicate<Entry> taker;
  private final long goal;
  private long last;
  private boolean anchored;
  private boolean broken;

  private LogReplay(long from, long goal, Predicate<Entry> taker) {
    this.last = from;
    this.goal = goal;
    this.taker = taker;
  }

  /**
   * Returns whether the files had every transaction after {@code from} and up to {@code goal}, and
   * {@code taker} has returned true for each.
   *
   * @param jump the last one before the goal
   */
  static boolean read(Disk disk, long jump, long from, long goal, Predicate<Entry> taker)
      throws IOException {
    if (from < jump) {
      return false;
    }
    LogReplay replay = new LogReplay(from, goal, taker);
    replay.anchored = Journal.opensAnEpoch(from) || from == jump || disk.snapshots().contains(from);
    disk.readLog(from, replay::take);
    // The snapshot of an empty epoch has a zxid that is in no log.
    return !replay.broken
        && (replay.last == goal || (replay.anchored && Journal.opensAnEpoch(goal)));
  }

  private boolean take(Entry entry) {
    long zxid = entry.zxid();
    if (zxid > goal) {
      return false;
    } else if (zxid > last) {
      boolean nextEpoch = anchored && ZxidUtils.getCounterFromZxid(zxid) == 1;
      broken = (zxid != last + 1 && !nextEpoch) || !taker.test(entry);
      last = zxid;
    }
    anchored |= zxid == last;
    return !broken;
  }
}

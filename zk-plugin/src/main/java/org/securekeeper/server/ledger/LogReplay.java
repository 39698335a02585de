package org.securekeeper.server.ledger;

import java.io.IOException;
import java.util.List;
import java.util.NavigableSet;
import org.apache.zookeeper.server.util.ZxidUtils;

/**
 * Brings a feed forward from ZooKeeper's log files. Zxids do not show where an epoch ends, so each
 * jump of the tree to a leader's snapshot is noted in an empty file: the log has a hole there.
 */
final class LogReplay {
  private static final String JUMP = "jump.";
  private static final int BATCH = 4096;

  private final Feed feed;
  private final long goal;
  private boolean anchored;
  private boolean broken;
  private int count;

  private LogReplay(Feed feed, long goal, boolean anchored) {
    this.feed = feed;
    this.goal = goal;
    this.anchored = anchored;
  }

  /** Returns whether the files had every transaction up to {@code goal}. */
  static boolean feed(Feed feed, Disk disk, long goal) throws IOException {
    long from = feed.lastZxid();
    long jump = lastJump(disk);
    if (from < jump) {
      return false;
    }
    LogReplay replay =
        new LogReplay(
            feed,
            goal,
            Journal.opensAnEpoch(from) || from == jump || disk.snapshots().contains(from));
    disk.readLog(from, replay::take);
    if (replay.anchored && !replay.broken && Journal.opensAnEpoch(goal)) {
      feed.skipTo(goal); // The snapshot of an empty epoch has a zxid that is in no log.
    }
    return feed.lastZxid() == goal;
  }

  /** Call this before the snapshot is written. */
  static void noteJump(Disk disk, long zxid) throws IOException {
    List<String> needed = List.of(name(lastJump(disk)), name(zxid));
    disk.write(name(zxid), out -> {});
    for (String name : disk.names()) {
      if (name.startsWith(JUMP) && !needed.contains(name)) {
        disk.delete(name);
      }
    }
  }

  /** The log leads nowhere from before this zxid. */
  static long lastJump(Disk disk) throws IOException {
    NavigableSet<Long> snapshots = disk.snapshots();
    return disk.names().stream()
        .filter(name -> name.matches("jump\\.\\p{XDigit}{1,16}"))
        .mapToLong(name -> Long.parseUnsignedLong(name.substring(JUMP.length()), 16))
        // If there is only an earlier snapshot, the process ended before it could write this one.
        .filter(zxid -> snapshots.contains(zxid) || snapshots.lower(zxid) == null)
        .max()
        .orElse(0);
  }

  private boolean take(Entry entry) {
    long zxid = entry.zxid();
    if (zxid > goal) {
      return false;
    } else if (zxid > feed.lastZxid()) {
      boolean nextEpoch = anchored && ZxidUtils.getCounterFromZxid(zxid) == 1;
      broken = zxid != feed.lastZxid() + 1 && !nextEpoch;
      if (broken) {
        return false;
      }
      feed.append(entry);
      if (++count % BATCH == 0) {
        feed.drain();
      }
    }
    anchored |= zxid == feed.lastZxid();
    return true;
  }

  private static String name(long jump) {
    return JUMP + Long.toHexString(jump);
  }
}

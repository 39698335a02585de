package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The note of a jump of the tree to a leader's snapshot. Zxids do not show where an epoch ends, so
 * only these files say where the log has a hole.
 *
 * @param previous the zxid of the jump before, from which the log was whole until this one
 * @param epoch of the last leader that the log had caught up with until then
 */
record Jump(long zxid, long previous, long epoch) {
  private static final String PREFIX = "jump.";

  /** Call this before the snapshot is written. */
  static void note(Disk disk, long zxid) throws IOException {
    NavigableSet<Long> snapshots = disk.snapshots();
    long previous = last(disk);
    long epoch = disk.epoch();
    if (zxid != previous) {
      disk.write(
          name(zxid),
          out -> {
            out.writeLong(previous);
            out.writeLong(epoch);
          });
    }
    for (long noted : noted(disk)) {
      if (noted != zxid && noted != previous && !snapshots.contains(noted)) {
        disk.delete(name(noted));
      }
    }
  }

  /** The log leads to the tree only from this zxid on. */
  static long last(Disk disk) throws IOException {
    NavigableSet<Long> snapshots = disk.snapshots();
    return noted(disk).stream()
        // If there is only an earlier snapshot, the process ended before it could write this one.
        .filter(zxid -> snapshots.contains(zxid) || snapshots.lower(zxid) == null)
        .reduce(0L, Math::max);
  }

  /** The jump that ends the part of the log where this zxid would be, or else one still to come. */
  static Jump after(Disk disk, long zxid) throws IOException {
    long epoch = disk.epoch();
    NavigableSet<Long> made = noted(disk);
    made.retainAll(disk.snapshots());
    Long next = made.ceiling(zxid);
    if (next == null) {
      return new Jump(Long.MAX_VALUE, last(disk), epoch);
    }
    try (DataInputStream in = disk.open(name(next))) {
      // An empty note, as protocol 2 leaves it, says nothing of the log before it.
      return in.available() == 0
          ? new Jump(next, next, 0)
          : new Jump(next, in.readLong(), in.readLong());
    }
  }

  private static NavigableSet<Long> noted(Disk disk) throws IOException {
    NavigableSet<Long> zxids = new TreeSet<>();
    for (String name : disk.names()) {
      if (name.matches("jump\\.\\p{XDigit}{1,16}")) {
        zxids.add(Long.parseUnsignedLong(name.substring(PREFIX.length()), 16));
      }
    }
    return zxids;
  }

  private static String name(long zxid) {
    return PREFIX + Long.toHexString(zxid);
  }
}

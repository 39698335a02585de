package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The transactions that one replica's log has after {@code start} and up to some goal. Whoever sent
 * a snapshot has the stretch that ends in it, so several logs together can fill any hole.
 *
 * <p>The goal must be committed. All logs that have a transaction agree on what came before it, and
 * all that have caught up in an epoch agree on what came before that, so no other entry gets in.
 */
record Stretch(long start, List<Entry> entries) {
  private static final SparingLog TROUBLE = new SparingLog(Stretch.class);

  interface Log {
    /** It starts at {@code after} if it can, and at the goal if this log has nothing to give. */
    Stretch upTo(long after, long goal) throws IOException;
  }

  /** Works back from the goal. Null if these logs leave a gap. */
  static @Nullable List<Entry> join(List<Log> logs, long after, long goal) {
    List<Entry> entries = new ArrayList<>();
    long reached = goal;
    for (int next = 0; reached > after && next < logs.size(); ) {
      try {
        Stretch stretch = logs.get(next++).upTo(after, reached);
        if (stretch.start < reached) {
          entries.addAll(0, stretch.entries);
          reached = stretch.start;
          next = 0;
        }
      } catch (IOException e) {
        TROUBLE.warn("The ledger cannot read a replica's log: {}", e.toString());
      }
    }
    return reached == after ? entries : null;
  }

  /** Any thread may call this. */
  static Stretch of(Disk disk, long after, long goal) throws IOException {
    Jump end = Jump.after(disk, goal);
    long start = Math.max(after, end.previous());
    List<Entry> entries = new ArrayList<>();
    AtomicLong room = new AtomicLong(ExportFile.MAX_TAIL_BYTES);
    boolean whole =
        start < goal
            && (!Journal.opensAnEpoch(goal) || ZxidUtils.getEpochFromZxid(goal) <= end.epoch())
            && LogReplay.read(
                disk,
                end.previous(),
                start,
                goal,
                entry -> room.addAndGet(-entry.weight()) >= 0 && entries.add(entry))
            // ZooKeeper purges the log before its oldest snapshot, and may have jumped meanwhile.
            && disk.snapshots().floor(start) != null
            && end.equals(Jump.after(disk, goal));
    return whole ? new Stretch(start, entries) : new Stretch(goal, List.of());
  }

  static Stretch read(DataInputStream in) throws IOException {
    return new Stretch(in.readLong(), ExportFile.readTail(in).stream().map(Entry::new).toList());
  }

  void write(DataOutputStream out) throws IOException {
    out.writeLong(start);
    ExportFile.writeTail(entries.stream().map(Entry::bytes).toList(), out);
  }
}

package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a log may be asked to prove. {@link SimulationTest} has the ledgers that use it. */
class StretchTest {
  private final SimulatedDisk first = new SimulatedDisk();
  private final SimulatedDisk second = new SimulatedDisk();

  @Test
  void joinsLogsAndLeavesOutWhatWasNeverCommitted() throws IOException {
    log(first, 11, 12, 13, 14);
    jump(first, 22);
    jump(second, 13);
    log(second, 21, 22);

    assertThat(joined(11, 22, first, second)).containsExactly(12L, 13L, 21L, 22L);
    assertThat(joined(11, 22, first)).isNull();
    assertThat(joined(11, 22, second)).isNull();
  }

  @Test
  void onlyALogThatCaughtUpInAnEpochKnowsWhatCameBeforeIt() throws IOException {
    log(first, 11, 12, 13);
    jump(first, 31);
    first.epoch = 3;
    log(second, 11, 12);
    second.epoch = 2;

    assertThat(joined(11, 20, first)).isNull();
    assertThat(joined(11, 20, first, second)).containsExactly(12L);
  }

  @Test
  void aPurgedLogDoesNotPassForOneThatStartsThere() throws IOException {
    jump(first, 20);
    log(first, 21, 31, 32);
    first.snapshots.add(zxid(31));
    assertThat(joined(20, 32, first)).containsExactly(21L, 31L, 32L);

    first.snapshots.headSet(zxid(31)).clear();
    first.log.remove(zxid(21));
    assertThat(joined(20, 32, first)).isNull();
  }

  @Test
  void anEmptyNoteMarksAHoleAndProvesNothingBeforeIt() throws IOException {
    log(first, 11, 12);
    jump(first, 15);
    first.write("jump.100000005", out -> {});
    log(first, 21);

    assertThat(joined(15, 21, first)).containsExactly(21L);
    assertThat(joined(11, 21, first)).isNull();
    assertThat(joined(11, 12, first)).isNull();
  }

  /** Zxids are written as two digits: the epoch, and the counter. */
  private static long zxid(long digits) {
    return ((digits / 10) << 32) | (digits % 10);
  }

  private static void log(SimulatedDisk disk, long... zxids) {
    for (long each : zxids) {
      disk.log.put(
          zxid(each), new Entry(ByteBuffer.allocate(Entry.HEADER).putLong(zxid(each)).array()));
      disk.epoch = each / 10;
    }
  }

  private static void jump(SimulatedDisk disk, long to) throws IOException {
    Jump.note(disk, zxid(to));
    disk.snapshots.add(zxid(to));
  }

  private static List<Long> joined(long after, long goal, SimulatedDisk... disks) {
    List<Stretch.Log> logs =
        Stream.of(disks).<Stretch.Log>map(it -> (from, to) -> Stretch.of(it, from, to)).toList();
    List<Entry> entries = Stretch.join(logs, zxid(after), zxid(goal));
    return entries == null
        ? null
        : entries.stream().map(it -> (it.zxid() >> 32) * 10 + (int) it.zxid()).toList();
  }
}

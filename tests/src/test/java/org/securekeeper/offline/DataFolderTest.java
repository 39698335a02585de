package org.securekeeper.offline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.offline.SampleTree.bytes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.DataFolder;
import org.securekeeper.admin.offline.FolderState;
import org.securekeeper.server.backup.Znode;

/** The reader tells what a crash leaves from what loses data. */
class DataFolderTest {
  private Path folder;

  /** A snapshot at zxid 1. */
  @BeforeEach
  void snapshot() throws Exception {
    DataTree tree = new DataTree();
    Folders.add(tree, "/a", "first");
    folder = Folders.save(tree);
  }

  @Test
  void itChangesNothingNotEvenAnEmptyLog() throws Exception {
    Map<Path, String> before = Folders.fingerprint(folder);

    assertThat(paths(DataFolder.at(folder).read())).containsExactly("/a");
    assertThat(paths(DataFolder.at(folder.resolve("version-2")).read())).containsExactly("/a");

    assertThat(Folders.fingerprint(folder)).isEqualTo(before).hasSize(2);
  }

  @Test
  void aWriteThatACrashToreIsNoFault() throws Exception {
    Path log =
        LogWriter.append(
            folder,
            2,
            LogWriter.create("/b", bytes("whole")),
            LogWriter.create("/c", bytes("torn")));
    byte[] content = Files.readAllBytes(log);
    Arrays.fill(content, end(content) - 20, content.length, (byte) 0);
    Files.write(log, content);

    FolderState state = DataFolder.at(folder).read();

    assertThat(paths(state)).containsExactly("/a", "/b");
    assertThat(state.faults()).isEmpty();
  }

  @Test
  void aLostLogIsAFaultAndANewEpochIsNot() throws Exception {
    Path second = LogWriter.append(folder, 2, LogWriter.create("/b", null));
    LogWriter.append(folder, 3, LogWriter.create("/c", null));
    LogWriter.append(folder, 0x500000001L, LogWriter.create("/d", null));
    assertThat(DataFolder.at(folder).read().faults()).isEmpty();

    Files.delete(second);

    assertThat(DataFolder.at(folder).read().faults())
        .containsExactly("the log jumps from zxid 0x1 to 0x3");
  }

  @Test
  void anUnfinishedSnapshotIsAFaultOnlyIfTheLogFallsShortOfIt() throws Exception {
    byte[] whole = Files.readAllBytes(Folders.newest(folder, "snapshot"));
    Files.write(folder.resolve("version-2/snapshot.2"), Arrays.copyOf(whole, whole.length / 2));
    assertThat(DataFolder.at(folder).read().faults())
        .containsExactly("the log ends at zxid 0x1, but a snapshot had seen 0x2");

    LogWriter.append(folder, 2, LogWriter.create("/b", null));

    FolderState state = DataFolder.at(folder).read();
    assertThat(state.faults()).isEmpty();
    assertThat(paths(state)).containsExactly("/a", "/b");
  }

  @Test
  void valuesPastThisJvmsJuteLimitAreReadEvenInsideAMulti() throws Exception {
    byte[] large = new byte[3 << 20];
    LogWriter.append(folder, 2, LogWriter.multi(LogWriter.create("/large", large)));

    assertThat(DataFolder.at(folder).read().node("/large").data()).hasSameSizeAs(large);
  }

  @Test
  void noFlippedBitChangesTheStateUnnoticed() throws Exception {
    Path log =
        LogWriter.append(
            folder,
            2,
            LogWriter.create("/b", bytes("second")),
            LogWriter.create("/c", bytes("third")));
    List<String> genuine = describe(DataFolder.at(folder).read());
    Random random = new Random(9);
    for (Path file : List.of(Folders.newest(folder, "snapshot"), log)) {
      byte[] content = Files.readAllBytes(file);
      int bits = 8 * end(content);
      // The log's framing has no checksum, so every one of its bits is tried.
      for (int bit = 0; bit < bits; bit += file.equals(log) ? 1 : 1 + random.nextInt(32)) {
        byte[] changed = content.clone();
        changed[bit / 8] ^= (byte) (1 << (bit % 8));
        Files.write(file, changed);
        try {
          FolderState state = DataFolder.at(folder).read();
          if (state.faults().isEmpty()) {
            assertThat(describe(state)).as("bit %d of %s", bit, file).isEqualTo(genuine);
          }
        } catch (CommandException refused) {
          assertThat(refused).hasMessageStartingWith("No snapshot can be read");
        }
      }
      Files.write(file, content);
    }
  }

  @Test
  void aFolderThatIsNoDataDirIsRefused() {
    assertThatThrownBy(() -> DataFolder.at(folder.getParent()).read())
        .hasMessageContaining("holds no snapshot");
    assertThatThrownBy(() -> DataFolder.at(folder.resolve("typo")).read())
        .hasMessageContaining("is not a folder");
  }

  /** Where the zeros that ZooKeeper preallocates begin. */
  private static int end(byte[] content) {
    int end = content.length;
    while (content[end - 1] == 0) {
      end--;
    }
    return end;
  }

  private static List<String> paths(FolderState state) {
    return StreamSupport.stream(state.spliterator(), false)
        .map(Znode::path)
        .filter(path -> path.length() > 1 && !path.startsWith("/zookeeper"))
        .toList();
  }

  private static List<String> describe(FolderState state) {
    return StreamSupport.stream(state.spliterator(), false)
        .map(node -> node.path() + Arrays.toString(node.data()) + node.stat() + node.acl())
        .toList();
  }
}

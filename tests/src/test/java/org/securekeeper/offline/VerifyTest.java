package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;

/** Each test changes a genuine backup in one way. Forged files carry a correct checksum. */
class VerifyTest {
  private static final String PASSWORD = "/app/db-password";

  private Fixture backup;
  private DataTree tree;

  @BeforeEach
  void copy() throws IOException {
    backup = Fixture.copy();
    tree = backup.tree();
  }

  @Test
  void theSameStateInOtherFilesPasses() throws Exception {
    assertThat(backup.verify(Folders.save(tree)).succeeded().out()).contains("Genuine.");
    backup.verifyAgainstCheckpoint(Folders.save(tree)).succeeded();
  }

  @Test
  void aFlippedBitInAValue() throws Exception {
    node(PASSWORD).getData()[40] ^= 1;

    assertThat(foundAlone()).containsExactly("altered " + PASSWORD);
    assertThat(foundByCheckpoint()).containsExactly("altered " + PASSWORD);
  }

  @Test
  void aFlippedBitOnDiskIsTracedToItsNode() throws Exception {
    flipValueIn(Folders.newest(backup.data(), "snapshot"), "/app/empty");
    flipValueIn(Folders.newest(backup.data(), "log"), "/last");

    Outcome outcome = backup.verify(backup.data()).failed();

    assertThat(outcome.out()).containsPattern("snapshot.\\w+ fails its checksum");
    assertThat(outcome.out()).containsPattern("log.\\w+ fails its checksum");
    assertThat(findings(outcome)).containsExactlyInAnyOrder("altered /app/empty", "altered /last");
  }

  @Test
  void swappedValues() throws Exception {
    byte[] password = node(PASSWORD).getData();
    put(PASSWORD, node("/app/api-key").getData());
    put("/app/api-key", password);

    assertThat(foundAlone())
        .containsExactlyInAnyOrder("altered " + PASSWORD, "altered /app/api-key");
  }

  @Test
  void aBlankedValue() throws Exception {
    put("/app/null", null);
    put("/", new byte[0]);

    assertThat(foundAlone()).containsExactlyInAnyOrder("altered /app/null", "altered /");
  }

  @Test
  void aDroppedSubtreeShowsOnlyAgainstTheCheckpoint() throws Exception {
    tree.deleteNode(backup.stored("/locks/held"), 0);
    tree.deleteNode(backup.stored("/locks"), 0);
    tree.deleteNode(backup.stored("/app/empty"), 0);

    backup.verify(Folders.save(tree)).succeeded();
    assertThat(foundByCheckpoint())
        .containsExactlyInAnyOrder("missing /locks", "missing /locks/held", "missing /app/empty");
  }

  @Test
  void aValueRolledBackWithItsStatShowsOnlyAgainstTheCheckpoint() throws Exception {
    DataNode old = atSnapshot(PASSWORD);
    put(PASSWORD, old.getData());
    node(PASSWORD).stat = old.stat;

    backup.verify(Folders.save(tree)).succeeded();
    assertThat(backup.verifyAgainstCheckpoint(Folders.save(tree)).failed().out())
        .contains("version   " + PASSWORD + ": it has version 0, the checkpoint 1");
  }

  @Test
  void aValueRolledBackUnderItsNewStat() throws Exception {
    put(PASSWORD, atSnapshot(PASSWORD).getData());

    assertThat(foundAlone()).containsExactly("altered " + PASSWORD);
  }

  @Test
  void aDeletedNodeBroughtBack() throws Exception {
    Folders.add(
        tree, backup.stored("/app/gone"), atSnapshot("/app/gone").getData(), OPEN_ACL_UNSAFE);

    assertThat(foundByCheckpoint()).containsExactly("altered /app", "added /app/gone");
  }

  @Test
  void aForgedNameIsShownWithoutItsControlCharacters() throws Exception {
    Folders.add(tree, backup.stored("/app") + "/forged\033[2J", "");

    assertThat(foundAlone()).containsExactly("altered /app/<forged\\x1b[2J>");
  }

  @Test
  void aNodeThatHangsUnderNoParent() throws Exception {
    Path forged = Folders.save(tree);
    LogWriter.append(forged, tree.lastProcessedZxid + 1, LogWriter.delete(backup.stored("/locks")));

    assertThat(backup.verify(forged).failed().out()).contains("1 nodes cannot be reached");
  }

  @Test
  void anOpenedAclAndARaisedQuota() throws Exception {
    tree.setACL(backup.stored("/vault"), OPEN_ACL_UNSAFE, node("/vault").stat.getAversion());
    String limits = "/zookeeper/quota/app/zookeeper_limits";
    put(limits, SampleTree.bytes("count=1,bytes=1"));

    assertThat(foundByCheckpoint())
        .containsExactlyInAnyOrder("altered /vault", "altered " + limits);
  }

  @Test
  void aDigestThatAnotherPasswordWouldMatch() throws Exception {
    ACL entry = tree.getACL(node("/vault")).get(0);
    String user = entry.getId().getId().substring(0, entry.getId().getId().indexOf(':'));
    Id forged = new Id("digest", user + ":AAAAAAAAAAAAAAAAAAAAAAAAAAA=");
    tree.setACL(backup.stored("/vault"), List.of(new ACL(entry.getPerms(), forged)), 1);

    assertThat(foundAlone()).containsExactly("altered /vault");
  }

  @Test
  void aLogCutInsideATransaction() throws Exception {
    Path log = Folders.newest(backup.data(), "log");
    cut(log, offset(log, backup.stored("/last").getBytes(ISO_8859_1)));

    assertThat(backup.verify(backup.data()).failed().out()).contains("is cut off");
    assertThat(findings(backup.verifyAgainstCheckpoint(backup.data()))).contains("missing /last");
  }

  @Test
  void aLogCutBetweenTransactionsShowsOnlyAgainstTheCheckpoint() throws Exception {
    Path log = Folders.newest(backup.data(), "log");
    // A record's checksum and length, the transaction's header, and the path's length.
    cut(log, offset(log, backup.stored("/last").getBytes(ISO_8859_1)) - (12 + 32 + 4));

    backup.verify(backup.data()).succeeded();
    assertThat(findings(backup.verifyAgainstCheckpoint(backup.data()).failed()))
        .containsExactly("altered /", "missing /last");
  }

  @Test
  void oneSubtreeIsJudgedByItself() throws Exception {
    flipValueIn(Folders.newest(backup.data(), "snapshot"), "/app-2");
    Path checkpoint = backup.checkpoint();

    backup.verify(backup.data(), "--checkpoint", checkpoint, "--path", "/app/").succeeded();
    assertThat(
            findings(
                backup
                    .verify(backup.data(), "--checkpoint", checkpoint, "--path", "/app-2")
                    .failed()))
        .containsExactly("altered /app-2");
    assertThat(
            backup
                .verify(backup.data(), "--checkpoint", checkpoint, "--path", "/typo")
                .failed()
                .err())
        .contains("no node at");
    assertThat(backup.verify(backup.data(), "--path", "app").failed().err())
        .contains("must start with /");
  }

  @Test
  void anyChangeToTheCheckpointIsRefusedEvenOutsideThePath() throws Exception {
    byte[] genuine = Files.readAllBytes(backup.checkpoint());
    Path forged = Folders.unused();
    // Small steps through the header, and long ones through the entries and the signature.
    for (int at = 0; at < genuine.length; at += at < 120 ? 5 : 127) {
      byte[] changed = genuine.clone();
      changed[at] ^= 1;
      Files.write(forged, changed);
      Outcome outcome = backup.verify(backup.data(), "--checkpoint", forged, "--path", "/last");
      assertThat(outcome.failed().out()).as("byte %d", at).isEmpty();
    }
    for (int length : new int[] {0, genuine.length / 2, genuine.length - 1, genuine.length + 1}) {
      Files.write(forged, Arrays.copyOf(genuine, length));
      assertThat(backup.verify(backup.data(), "--checkpoint", forged).failed().err())
          .contains("altered or cut short");
    }
  }

  @Test
  void damageIsNeverSignedAndACheckpointNeverOverwritten() throws Exception {
    node(PASSWORD).getData()[40] ^= 1;
    Path out = Folders.unused();

    Outcome damaged = checkpoint(Folders.save(tree), out).failed();

    assertThat(findings(damaged)).containsExactly("altered " + PASSWORD);
    assertThat(out.getParent()).isEmptyDirectory();
    assertThat(checkpoint(backup.data(), backup.checkpoint()).failed().err()).contains("exists");
  }

  private Outcome checkpoint(Path from, Path out) {
    return Cli.run("checkpoint", "--owner", backup.owner(), "--from", from, "--out", out);
  }

  private DataNode node(String path) throws IOException {
    return tree.getNode(backup.stored(path));
  }

  private DataNode atSnapshot(String path) throws IOException {
    Path early = Folders.copy(backup.data());
    Files.delete(Folders.newest(early, "log"));
    return Folders.load(early).getNode(backup.stored(path));
  }

  /** Replaces a value and leaves the Stat alone. */
  private void put(String path, byte[] data) throws Exception {
    var stat = node(path).stat;
    tree.setData(backup.stored(path), data, stat.getVersion(), stat.getMzxid(), stat.getMtime());
  }

  private void flipValueIn(Path file, String path) throws IOException {
    byte[] content = Files.readAllBytes(file);
    content[offset(file, node(path).getData()) + 40] ^= 1;
    Files.write(file, content);
  }

  private static int offset(Path file, byte[] needle) throws IOException {
    int offset = Files.readString(file, ISO_8859_1).indexOf(new String(needle, ISO_8859_1));
    assertThat(offset).isPositive();
    return offset;
  }

  private static void cut(Path file, int length) throws IOException {
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), length));
  }

  private List<String> foundAlone() throws IOException {
    return findings(backup.verify(Folders.save(tree)).failed());
  }

  private List<String> foundByCheckpoint() throws IOException {
    return findings(backup.verifyAgainstCheckpoint(Folders.save(tree)).failed());
  }

  /** The kind and path of each line about a node. */
  private static List<String> findings(Outcome outcome) {
    return outcome
        .out()
        .lines()
        .filter(line -> line.matches("(altered|missing|added|version) .*"))
        .map(line -> line.substring(0, line.indexOf(": ")).replaceFirst(" +", " "))
        .toList();
  }
}

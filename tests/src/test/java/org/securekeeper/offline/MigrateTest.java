package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.zookeeper.ZooDefs.Ids.ANYONE_ID_UNSAFE;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.offline.Folders.migrate;
import static org.securekeeper.offline.Folders.migrated;
import static org.securekeeper.offline.SampleTree.bytes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.offline.DataFolder;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;

/** What {@code migrate} reports and refuses. No server runs here. */
class MigrateTest {
  private static final int ENVELOPE = 77;

  private final DataTree tree = new DataTree();
  private final Path target = Folders.unused();
  private Fixture backup;
  private Path owner;

  @BeforeEach
  void owner() throws Exception {
    backup = Fixture.copy();
    owner = backup.owner();
    Folders.add(tree, "/payroll", "confidential");
  }

  @Test
  void theResultHoldsNoPlaintextAndTheSourceIsUntouched() throws Exception {
    List<ACL> acl =
        List.of(
            new ACL(Perms.ALL, new Id("digest", "accounting:c2VjcmV0")),
            new ACL(Perms.READ, new Id("x509", "CN=auditor")));
    Folders.add(tree, "/payroll/salaries", bytes("one million"), acl);
    Path source = Folders.save(tree);
    Map<Path, String> before = Folders.fingerprint(source);

    Outcome outcome = migrate("encrypt", owner, source, target).succeeded();

    assertThat(outcome.err()).contains("Writing: 6 of 6 nodes");
    assertThat(Folders.fingerprint(source)).isEqualTo(before);
    assertThat(Files.readString(Folders.newest(target, "snapshot"), ISO_8859_1))
        .contains("zookeeper")
        .doesNotContain("payroll", "confidential", "salaries", "accounting", "c2VjcmV0", "auditor");
    assertThat(Listing.of(migrated("decrypt", owner, target))).isEqualTo(Listing.of(source));
  }

  @Test
  void valuesArePaddedByTheOwnersPolicyAndBoundToTheirVersion() throws Exception {
    Policy padded = new Policy(false, List.of(), Map.of("/payroll", 256));
    OwnerFolder.open(owner).update("test", state -> state.setPolicy(padded));
    Folders.add(tree, "/other", "12345");

    DataTree result = Folders.load(migrated("encrypt", owner, Folders.save(tree)));

    assertThat(result.getNode(backup.stored("/payroll")).getData()).hasSize(ENVELOPE + 256);
    assertThat(result.getNode(backup.stored("/other")).getData()).hasSize(ENVELOPE + 5);
    result.getNode(backup.stored("/other")).stat.setVersion(1);
    assertThat(backup.verify(Folders.save(result)).failed().out()).contains("altered   /other");
  }

  @Test
  void aValuePastTheDefaultJuteLimitSurvives() throws Exception {
    byte[] large = new byte[3 << 20];
    large[large.length - 1] = 7;
    Folders.add(tree, "/large", large, OPEN_ACL_UNSAFE);

    Path plain = migrated("decrypt", owner, migrated("encrypt", owner, Folders.save(tree)));

    assertThat(DataFolder.at(plain).read().node("/large").data()).isEqualTo(large);
  }

  @Test
  void itListsAclsThatNoClientCanMeet() throws Exception {
    ACL kerberos = new ACL(Perms.ALL, new Id("sasl", "kafka"));
    Folders.add(tree, "/brokers", null, List.of(kerberos));
    Folders.add(tree, "/topics", null, List.of(kerberos, new ACL(Perms.READ, ANYONE_ID_UNSAFE)));
    Path source = Folders.save(tree);

    assertThat(migrate("encrypt", owner, source, target).succeeded().out())
        .containsOnlyOnce("acl  ")
        .contains("/brokers: no client can meet sasl:kafka")
        .contains("nodes that name it: 2; with no other way in: 1");

    Cli.run("trust", "add", "--owner", owner, "--auth-scheme", "sasl").succeeded();
    assertThat(migrate("encrypt", owner, source, Folders.unused()).succeeded().out())
        .doesNotContain("sasl");
  }

  @Test
  void itListsTheByteQuotasThatCiphertextPasses() throws Exception {
    int stored = "confidential".length() + 2 * ENVELOPE;
    Folders.add(tree, "/payroll/child", "");
    quota("/payroll", "count=-1,bytes=-1=;byteHardLimit=" + (stored - 1));
    Folders.add(tree, "/payroll-2", "");
    quota("/payroll-2", "count=-1,bytes=" + ENVELOPE);

    String report = migrate("encrypt", owner, Folders.save(tree), target).succeeded().out();

    assertThat(report)
        .containsOnlyOnce("quota  ")
        .contains("/payroll: 166 stored bytes pass its hard limit of 165");
    assertThat(Files.readString(Folders.newest(target, "snapshot"), ISO_8859_1))
        .as("the plaintext's size")
        .doesNotContain("bytes=12");
    String counts = backup.stored("/zookeeper/quota/payroll/zookeeper_stats");
    assertThat(Folders.load(target).getNode(counts).getData())
        .isEqualTo(bytes("count=2,bytes=166"));
  }

  @Test
  void ofSeveralFoldersItTakesTheOneThatWouldLead() throws Exception {
    Path behind = replica(3);
    Folders.add(tree, "/committed", "");
    Path newest = replica(3);
    Folders.add(tree, "/never-committed", "");
    Path deposed = replica(2);

    migrate("encrypt", owner, behind, target, "--from", newest, deposed).succeeded();

    assertThat(Listing.of(migrated("decrypt", owner, target))).isEqualTo(Listing.of(newest));
    assertThat(target.resolve("version-2/currentEpoch")).hasContent("3");
    assertThat(target.resolve("version-2/acceptedEpoch")).hasContent("4");
  }

  @Test
  void aSeparateLogFolderCannotBeOverlooked() throws Exception {
    Path logs = Folders.copy(backup.data());
    for (Path file : Folders.files(backup.data())) {
      if (file.getFileName().toString().startsWith("log.")) {
        Files.delete(file);
      }
    }

    assertThat(migrate("decrypt", owner, backup.data(), target).failed().err())
        .contains("holds no transaction log", "--from-log");
    migrate("decrypt", owner, backup.data(), target, "--from-log", logs).succeeded();

    assertThat(Listing.of(target)).isEqualTo(Fixture.listing());
    migrate("decrypt", owner, backup.data(), Folders.unused(), "--from-log", backup.data())
        .succeeded();
  }

  @Test
  void itRefusesATargetThatIsInUseOrInTheSource() throws Exception {
    Path source = Folders.save(tree);
    Path link = Files.createSymbolicLink(Folders.unused(), source);
    Files.writeString(Files.createDirectory(target).resolve("myid"), "1");

    assertThat(migrate("encrypt", owner, source, target).failed().err()).contains("is not empty");
    assertThat(migrate("encrypt", owner, source, link.resolve("new")).failed().err())
        .contains("lies in the source");
    assertThat(Folders.files(target)).hasSize(1);
    assertThat(source.resolve("new")).doesNotExist();
  }

  @Test
  void itRefusesDataOfTheWrongKind() throws Exception {
    Path stranger = Folders.unused();
    OwnerFolder.init(stranger, false, null, state -> {});

    assertThat(migrate("encrypt", owner, backup.data(), target).failed().err())
        .contains("encrypted already");
    assertThat(
            migrate("decrypt", owner, Folders.save(tree), target, "--drop-damaged").failed().err())
        .contains("is plain");
    assertThat(migrate("rekey", stranger, backup.data(), target).failed().err())
        .contains("another cluster's");
    assertThat(target).doesNotExist();
  }

  @Test
  void aDamagedNodeStopsItAndLeavesNoTraceAndTheOldKeys() throws Exception {
    DataTree damaged = backup.tree();
    damaged.getNode(backup.stored("/last")).getData()[40] ^= 1;
    Map<Path, String> keys = Folders.fingerprint(owner);

    Outcome outcome = migrate("rekey", owner, Folders.save(damaged), target).failed();

    assertThat(outcome.out()).contains("altered   /last");
    assertThat(outcome.err()).contains("--drop-damaged");
    assertThat(target).doesNotExist();
    assertThat(Folders.fingerprint(owner)).isEqualTo(keys);
  }

  @Test
  void aDamagedFileStopsIt() throws Exception {
    Path source = Folders.save(tree);
    LogWriter.append(source, 5, LogWriter.create("/late", null));

    assertThat(migrate("encrypt", owner, source, target).failed().out()).contains("the log jumps");
    assertThat(target).doesNotExist();
  }

  @Test
  void toldToItDropsDamagedNodesAndKeepsTheirGenuineChildren() throws Exception {
    DataTree damaged = backup.tree();
    damaged.getNode(backup.stored("/last")).getData()[40] ^= 1;
    damaged.getNode(backup.stored("/app")).getData()[40] ^= 1;
    damaged.setACL(backup.stored("/queue"), List.of(new ACL(1, new Id("x509", "CN=forged"))), 0);
    Folders.add(damaged, "/forged", "");
    Folders.add(damaged, "/forged/child", "");

    Outcome outcome = migrate("decrypt", owner, Folders.save(damaged), target, "--drop-damaged");

    assertThat(outcome.succeeded().out().lines().filter(line -> line.contains(": ")))
        .map(line -> line.substring(0, line.indexOf(": ")).replaceFirst(" +", " "))
        .containsExactlyInAnyOrder(
            "dropped /last",
            "emptied /app",
            "locked /queue",
            "dropped /<forged>",
            "dropped /<forged>/<child>");
    DataTree result = Folders.load(target);
    assertThat(result.getNodeCount()).isEqualTo(damaged.getNodeCount() - 3);
    assertThat(result.getNode("/app").getData()).isNull();
    assertThat(result.getNode("/app/db-password").getData()).isEqualTo(bytes("second password"));
    assertThat(result.getACL("/queue", null)).containsExactly(new ACL(0, ANYONE_ID_UNSAFE));
  }

  @Test
  void aTreeDeeperThanTheEnclaveServesIsRefused() throws Exception {
    for (int depth = 1; depth <= 1025; depth++) {
      Folders.add(tree, "/d".repeat(depth), "");
    }

    assertThat(migrate("encrypt", owner, Folders.save(tree), target).failed().out())
        .startsWith("too-deep  " + "/d".repeat(1025) + ":");
  }

  @Test
  void noSessionKeepsMoreEphemeralsThanItsEndCanLog() throws Exception {
    long session = 7;
    for (int i = 0; i < 12; i++) {
      tree.createNode("/" + "e".repeat(100_000) + i, null, OPEN_ACL_UNSAFE, session, -1, 1, 1_000);
    }
    Path encrypted = migrated("encrypt", owner, Folders.save(tree, Map.of(session, 30_000)));

    Outcome outcome = migrate("decrypt", owner, encrypted, target).succeeded();

    assertThat(Folders.load(encrypted).getEphemerals(session)).hasSize(12);
    assertThat(Folders.load(target).getEphemerals(session)).hasSize(10);
    assertThat(outcome.out().lines().filter(line -> line.startsWith("expired")).count())
        .isEqualTo(2);
  }

  private void quota(String path, String limits) throws Exception {
    Folders.add(tree, "/zookeeper/quota" + path, "");
    Folders.add(tree, "/zookeeper/quota" + path + "/zookeeper_limits", limits);
    Folders.add(tree, "/zookeeper/quota" + path + "/zookeeper_stats", "count=0,bytes=0");
  }

  private Path replica(int epoch) throws Exception {
    Path folder = Folders.save(tree);
    Files.writeString(folder.resolve("version-2/currentEpoch"), String.valueOf(epoch));
    Files.writeString(folder.resolve("version-2/acceptedEpoch"), String.valueOf(epoch + 1));
    return folder;
  }
}

package org.securekeeper.offline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.offline.Folders.migrate;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.offline.Codec;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** A migration makes its source permanent, so the ledger and no host must choose that source. */
class LedgerMigrationTest {
  private static Path owner;
  private static Path encrypted;
  private static Path earlierStop;
  private static Path whileRunning;
  private static Path lastStop;

  /** The rehearsals need the running cluster, so they are checked here. */
  @BeforeAll
  static void runACluster() throws Exception {
    DataTree tree = new DataTree();
    Folders.add(tree, "/password", "first");
    Folders.add(tree, "/other", "");
    Path stock = Folders.save(tree);
    try (LocalCluster cluster =
        LocalCluster.open(TestClusters.options("ledger-migration").set("preAllocSize", "16"))) {
      owner = cluster.ownerDir();
      Path dataDir = cluster.replica(1).dataDir();
      encrypted = Folders.migrated("encrypt", owner, stock);
      assertThat(ClusterStatus.of(OwnerFolder.open(owner)).ledger().generation())
          .as("founded before any host has run")
          .isEqualTo(1);
      Folders.copy(encrypted, dataDir);
      cluster.startAll();
      try (ZooKeeper client = cluster.connect()) {
        assertThat(Nodes.read(client, "/password")).isEqualTo("first");
      }
      cluster.stopAll();
      earlierStop = Folders.copy(dataDir);
      cluster.startAll();
      cluster.stopAll();

      cluster.startAll();
      try (ZooKeeper client = cluster.connect()) {
        Nodes.write(client, "/password", "second");
        whileRunning = Folders.copy(dataDir);
        byte[] before = Files.readAllBytes(owner.resolve("owner.json"));
        for (var rehearsal : Map.of("rekey", whileRunning, "encrypt", stock).entrySet()) {
          Path target = Folders.unused();
          assertThat(
                  migrate(rehearsal.getKey(), owner, rehearsal.getValue(), target).failed().err())
              .contains("This was a rehearsal", "replica-1");
          assertThat(target).doesNotExist();
        }
        assertThat(owner.resolve("owner.json")).hasBinaryContent(before);
        Nodes.write(client, "/password", "last");
      }
      cluster.stopAll();
      lastStop = dataDir;
    }
  }

  @Test
  void aRolledBackFolderThatClaimsTheHighestEpochIsPassedOver() throws Exception {
    Path liar = Folders.copy(earlierStop);
    Files.writeString(liar.resolve("version-2/currentEpoch"), "99");
    Path target = Folders.unused();

    Outcome outcome = migrate("decrypt", owner, liar, target, "--from", lastStop).succeeded();

    assertThat(outcome.out()).contains("unproved  " + liar + ": the cluster has gone on since");
    assertThat(Folders.load(target).getNode("/password").getData()).asString().isEqualTo("last");
  }

  @Test
  void aTrueStateThatIsNotTheLastNeedsConsent() throws Exception {
    byte[] before = Files.readAllBytes(owner.resolve("owner.json"));
    for (Path copy : new Path[] {earlierStop, whileRunning}) {
      assertThat(migrate("rekey", owner, copy, Folders.unused()).failed().err())
          .contains("--accept-loss");
      migrate("decrypt", owner, copy, Folders.unused(), "--accept-loss").succeeded();
    }
    assertThat(owner.resolve("owner.json")).hasBinaryContent(before);
  }

  @Test
  void aLastStateThatCouldHaveGoneOnIsNotProved() throws Exception {
    Path crashed = Folders.copy(lastStop);
    Files.delete(crashed.resolve("ledger/resignations"));

    assertThat(migrate("decrypt", owner, crashed, Folders.unused()).failed().out())
        .contains("not the end of a clean stop");
  }

  @Test
  void anOldValueUnderTheLastLedgerIsNamedByEveryCommand() throws Exception {
    DataTree tree = Folders.load(lastStop);
    byte[] old = Folders.load(whileRunning).getNode(stored("/password")).getData();
    var stat = tree.getNode(stored("/password")).stat;
    tree.setData(stored("/password"), old, stat.getVersion(), stat.getMzxid(), stat.getMtime());
    Path forged = Folders.save(tree);
    Folders.copy(lastStop.resolve("ledger"), forged.resolve("ledger"));
    String finding = "version   /password: its value is not the ledger's";

    assertThat(migrate("rekey", owner, forged, Folders.unused()).failed().out()).contains(finding);
    assertThat(Cli.run("verify", "--owner", owner, "--from", forged).failed().out())
        .contains(finding);
    assertThat(
            Cli.run("checkpoint", "--owner", owner, "--from", forged, "--out", Folders.unused())
                .failed()
                .out())
        .contains(finding);
  }

  @Test
  void aFolderWithoutItsLedgerIsNotProved() throws Exception {
    Path bare = Folders.copy(lastStop);
    Files.delete(bare.resolve("ledger/export"));

    assertThat(migrate("decrypt", owner, bare, Folders.unused()).failed().out())
        .contains("it has no ledger/export");
    assertThat(Cli.run("verify", "--owner", owner, "--from", bare).succeeded().out())
        .contains("no ledger vouches");
  }

  @Test
  void honestFoldersAreAsTheirLedgersHaveThem() {
    for (Path folder : new Path[] {encrypted, earlierStop, whileRunning, lastStop}) {
      assertThat(Cli.run("verify", "--owner", owner, "--from", folder).succeeded().out())
          .contains("as its ledger has it");
    }
  }

  private static String stored(String path) throws Exception {
    OwnerState state = OwnerFolder.open(owner).read();
    try (Codec codec = Codec.of(state.keyset().encode(), state.policy())) {
      return codec.storedPath(path);
    }
  }
}

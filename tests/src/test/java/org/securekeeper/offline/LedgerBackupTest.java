package org.securekeeper.offline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.offline.DataFolder;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The offline tools and the steps of a backup, on data that was written with the ledger on. */
class LedgerBackupTest {
  private static final Duration DEADLINE = Duration.ofMinutes(1);
  private static final Path COMMITTED =
      TestClusters.checkout().resolve("tests/src/test/resources/backup-ledger-1");

  /** Of the same cluster, and so under the keys that the test retires. */
  private static final Path FILE = COMMITTED.resolveSibling("backup-format-2/backup");

  @Test
  void aBackupIsCheckedAndIsRestoredOnlyByTheOwnersDecision() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(options("ledger-backup"))) {
      Path owner = cluster.ownerDir();
      List<String> listing;
      try (ZooKeeper client = SampleTree.connect(cluster)) {
        SampleTree.writeFirstHalf(client);
        SampleTree.writeSecondHalf(client);
        assertThatThrownBy(() -> Nodes.create(client, "/app", "again"))
            .isInstanceOf(KeeperException.NodeExistsException.class);
        listing = Listing.of(client);
      }
      cluster.stopAll();
      Path backup = Folders.copy(cluster.replica(1).dataDir());
      Path checkpoint = Folders.unused();
      Cli.run("checkpoint", "--owner", owner, "--from", backup, "--out", checkpoint).succeeded();
      assertOpensWhole(owner, backup, checkpoint, listing);

      cluster.startAll();
      long backedUp = DataFolder.at(backup).read().zxid();
      try (ZooKeeper client = cluster.connect()) {
        Nodes.create(client, "/after-the-backup", "");
      }
      await().atMost(DEADLINE).until(() -> serviceSawPast(cluster, backedUp));
      replaceData(cluster, backup);
      cluster.replica(1).start();
      await().atMost(DEADLINE).until(() -> status(cluster).awaitsOwner());

      assertThat(Cli.run("ledger", "recover", "--owner", owner, "--yes").failed().err())
          .contains("--accept-loss");
      assertThat(cluster.replica(1).serves()).isFalse();
      Cli.run("ledger", "recover", "--owner", owner, "--yes", "--accept-loss").succeeded();
      assertServes(cluster, listing);
    }
  }

  @Test
  void theCommittedBackupOpensGoesOnFromItsExportAndItsFileOutlivesARekey() throws Exception {
    Path copy = Folders.copy(COMMITTED);
    Path data = copy.resolve("data");
    List<String> listing = Files.readAllLines(copy.resolve("listing.txt"));
    assertOpensWhole(copy.resolve("owner"), data, copy.resolve("checkpoint"), listing);

    ClusterOptions options = options("ledger-fixture");
    Path owner;
    try (LocalCluster empty = LocalCluster.open(options)) {
      owner = empty.ownerDir();
    }
    PathUtils.deleteDirectory(owner);
    Folders.copy(copy.resolve("owner"), owner);
    try (LocalCluster cluster = LocalCluster.open(options)) {
      replaceData(cluster, data);
      // With no person, which needs both the export and the resignation.
      assertServes(cluster, listing);
      assertThat(status(cluster).generation()).isEqualTo(2);

      cluster.stopAll();
      Path rekeyed = Folders.migrated("rekey", owner, cluster.replica(1).dataDir());
      replaceData(cluster, rekeyed);
      assertServes(cluster, listing);
      // The owner has founded one on its own first state, and the service the next.
      assertThat(status(cluster).generation()).isEqualTo(4);

      replaceData(cluster, Files.createDirectory(Folders.unused()));
      cluster.replica(1).start();
      Cli.run(
              "restore",
              "--owner",
              owner,
              "--from",
              FILE,
              "--all",
              "--yes",
              "--servers",
              cluster.connectString())
          .succeeded();
      assertServes(cluster, listing);
    }
  }

  private static ClusterOptions options(String name) {
    return TestClusters.options(name).ledger(true).set("preAllocSize", "16");
  }

  private static void assertOpensWhole(Path owner, Path data, Path checkpoint, List<String> listing)
      throws Exception {
    var verified = Cli.run("verify", "--owner", owner, "--from", data, "--checkpoint", checkpoint);
    assertThat(verified.succeeded().out()).contains("Genuine and complete.");
    assertThat(verified.err()).as("notes, as of a digest that differs").doesNotContain("Note:");
    assertThat(Listing.of(Folders.migrated("decrypt", owner, data))).isEqualTo(listing);
  }

  private static void assertServes(LocalCluster cluster, List<String> listing) throws Exception {
    cluster.startAll();
    try (ZooKeeper client = SampleTree.connect(cluster)) {
      assertThat(Listing.of(client)).isEqualTo(listing);
    }
    assertThat(cluster.replica(1).ask("mntr")).contains("zk_securekeeper_ledger_lies\t0");
  }

  private static void replaceData(LocalCluster cluster, Path with) throws Exception {
    cluster.stopAll();
    Path dataDir = cluster.replica(1).dataDir();
    PathUtils.deleteDirectory(dataDir);
    Folders.copy(with, dataDir);
  }

  /** A standalone server's zxids are the ledger's heights, as it was on from the first write. */
  private static boolean serviceSawPast(LocalCluster cluster, long zxid) throws Exception {
    Long height = status(cluster).committedHeight();
    return height != null && height > zxid;
  }

  private static LedgerStatus status(LocalCluster cluster) throws Exception {
    return ClusterStatus.of(OwnerFolder.open(cluster.ownerDir())).ledger();
  }
}

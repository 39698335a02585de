package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.offline.SampleTree.NEXT_NUMBER;
import static org.securekeeper.offline.SampleTree.bytes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.EphemeralType;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.admin.offline.DataFolder;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

/** Real servers on both sides of each migration. */
class RoundTripTest {
  private static final Duration DEADLINE = Duration.ofMinutes(2);

  @Test
  void fromStockToThreeReplicasAndBack() throws Exception {
    StockData stock = StockData.write(TestClusters.options("stock-before"));
    Path plain = Folders.unused();
    List<String> afterWrites;

    try (LocalCluster cluster = LocalCluster.open(TestClusters.options("migrated").replicas(3))) {
      Path owner = cluster.ownerDir();
      install(Folders.migrated("encrypt", owner, stock.dataDir()), cluster);
      cluster.startAll();
      try (ZooKeeper stranger = cluster.connect()) {
        assertThatThrownBy(() -> stranger.getData("/vault", false, null))
            .isInstanceOf(KeeperException.NoAuthException.class);
      }
      try (ZooKeeper client = SampleTree.connect(cluster)) {
        assertThat(Listing.of(client)).isEqualTo(stock.listing());
        assertThat(SampleTree.enqueue(client)).isEqualTo(SampleTree.job(NEXT_NUMBER));
        client.setData("/app/db-password", bytes("third password"), 1);
        client.delete("/app/empty", 0);
        afterWrites = Listing.of(client);
      }
      awaitSameZxid(cluster);
      cluster.stopAll();

      Path[] data = cluster.replicas().stream().map(Replica::dataDir).toArray(Path[]::new);
      Path checkpoint = Folders.unused();
      Cli.run("checkpoint", "--owner", owner, "--from", data[0], "--out", checkpoint).succeeded();
      for (Path replica : data) {
        Cli.run("verify", "--owner", owner, "--from", replica, "--checkpoint", checkpoint)
            .succeeded();
      }
      Folders.migrate("decrypt", owner, data[0], plain, "--from", data[1], data[2]).succeeded();
    }

    DataTree tree = Folders.load(plain);
    assertThat(tree.getContainers()).containsExactly("/locks");
    assertThat(tree.getNode("/lease").stat.getEphemeralOwner())
        .isEqualTo(EphemeralType.TTL.toEphemeralOwner(SampleTree.TTL.toMillis()));
    assertThat(tree.getMaxPrefixWithQuota("/app/null")).isEqualTo("/app");
    try (StockCluster after =
        StockCluster.open(TestClusters.options("stock-after"), StockCluster.Transport.PLAIN)) {
      install(plain, after);
      after.startAll();
      try (ZooKeeper client = SampleTree.connect(after)) {
        assertThat(Listing.of(client)).isEqualTo(afterWrites);
        assertThat(SampleTree.enqueue(client)).isEqualTo(SampleTree.job(NEXT_NUMBER + 1));
      }
    }
  }

  @Test
  void oldSessionsExpireAndAReplicaFollowsARekey() throws Exception {
    DataTree tree = new DataTree();
    long session = 0x0100_0000_0000_0007L;
    tree.createNode("/ephemeral", bytes("x"), OPEN_ACL_UNSAFE, session, -1, 1, 1_000);
    tree.lastProcessedZxid = 1;
    Folders.add(tree, "/mine", bytes("by subject"), List.of(new ACL(31, new Id("x509", "CN=dev"))));
    Path source = Folders.save(tree, Map.of(session, 100));

    try (LocalCluster cluster =
        LocalCluster.open(TestClusters.options("rekeyed").set("tickTime", "500"))) {
      install(Folders.migrated("encrypt", cluster.ownerDir(), source), cluster);
      cluster.startAll();
      List<String> before;
      try (ZooKeeper client = cluster.connect()) {
        await().atMost(DEADLINE).until(() -> client.exists("/ephemeral", false) == null);
        assertThat(client.getData("/mine", false, null)).isEqualTo(bytes("by subject"));
        before = Listing.of(client);
      }
      cluster.stopAll();

      Path dataDir = cluster.replica(1).dataDir();
      Path rekeyed = Folders.migrated("rekey", cluster.ownerDir(), dataDir);
      Files.move(dataDir.resolve("version-2"), Folders.unused());
      install(rekeyed, cluster);
      // The replica still has the sealed file with the retired keys.
      cluster.startAll();

      try (ZooKeeper client = cluster.connect()) {
        assertThat(Listing.of(client)).isEqualTo(before);
      }
    }
  }

  private static void install(Path result, Cluster cluster) throws Exception {
    for (Replica replica : cluster.replicas()) {
      Folders.copy(result, replica.dataDir());
    }
  }

  /** A follower may log the last write after the client has had its answer. */
  private static void awaitSameZxid(Cluster cluster) {
    await()
        .atMost(DEADLINE)
        .until(
            () -> {
              Set<Long> zxids = new HashSet<>();
              for (Replica replica : cluster.replicas()) {
                zxids.add(DataFolder.at(replica.dataDir()).read().zxid());
              }
              return zxids.size() == 1;
            });
  }
}

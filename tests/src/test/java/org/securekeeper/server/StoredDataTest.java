package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.metric;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.DataInconsistencyException;
import org.apache.zookeeper.KeeperException.QuotaExceededException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.TestClusters;

/** What a replica does with the data that it finds when it starts. */
class StoredDataTest {
  @Test
  void aSessionAtItsEphemeralLimitCanCloseAndTheLogStaysReadable() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("ephemerals"))) {
      String prefix = "/e/" + "x".repeat(3000);
      Op one = Op.create(prefix, null, OPEN_ACL_UNSAFE, EPHEMERAL_SEQUENTIAL);
      try (ZooKeeper greedy = cluster.connect();
          ZooKeeper other = cluster.connect()) {
        Probes.create(greedy, "/e", PERSISTENT);
        for (int batch : new int[] {200, 10, 1}) {
          assertThatThrownBy(() -> repeat(greedy, Collections.nCopies(batch, one)))
              .isInstanceOf(QuotaExceededException.class);
        }
        // Each path is stored in 4,101 bytes, and logged with four more.
        assertThat(greedy.exists("/e", false).getNumChildren()).isEqualTo(24 * 0xfffff / 4105);
        assertThatThrownBy(() -> Probes.create(greedy, prefix + "-plain-name", EPHEMERAL))
            .isInstanceOf(QuotaExceededException.class);
        Probes.create(greedy, "/kept", PERSISTENT);

        // A delete makes room, whoever sends it, but not one that its multi takes back.
        Op delete = Op.delete(prefix + "0000000000", -1);
        assertThatThrownBy(() -> other.multi(List.of(delete, Op.check("/missing", -1))))
            .isInstanceOf(KeeperException.NoNodeException.class);
        assertThatThrownBy(() -> greedy.multi(List.of(one)))
            .isInstanceOf(QuotaExceededException.class);
        other.multi(List.of(delete));
        greedy.multi(List.of(one));
        assertThatThrownBy(() -> greedy.multi(List.of(one)))
            .isInstanceOf(QuotaExceededException.class);
        Probes.create(other, prefix, EPHEMERAL);
      }
      cluster.replica(1).restart();
      try (ZooKeeper client = cluster.connect()) {
        assertThat(client.getChildren("/e", false)).isEmpty();
        assertThat(client.exists("/kept", false)).isNotNull();
      }
    }
  }

  @Test
  void damageFailsAloneAndIsReportedAndANegativeCounterGoesOn() throws Exception {
    // The ledger would call these edits lies.
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("damage").ledger(false))) {
      Replica replica = cluster.replica(1);
      try (ZooKeeper client = cluster.connect()) {
        Probes.create(client, "/p", PERSISTENT);
        Probes.create(client, "/p/good", PERSISTENT);
        client.create("/p/bad", new byte[500], OPEN_ACL_UNSAFE, PERSISTENT);
      }
      replica.stop();
      StringBuilder damaged = new StringBuilder();
      edit(
          replica,
          tree -> {
            String parent = "/" + onlyTopName(tree);
            for (String child : tree.getNode(parent).getChildren()) {
              byte[] stored = tree.getNode(parent + "/" + child).getData();
              if (stored.length > 500) {
                stored[100] ^= 1;
                damaged.append(parent).append('/').append(child);
              }
            }
            tree.createNode(parent + "/forged\nline", null, OPEN_ACL_UNSAFE, 0, -1, 1, 1);
            tree.getNode(parent).stat.setCversion(-5);
          });
      cluster.startAll();

      try (ZooKeeper client = cluster.connect()) {
        assertThatThrownBy(() -> client.getData("/p/bad", false, null))
            .isInstanceOf(DataInconsistencyException.class);
        assertThat(client.getData("/p/good", false, null)).containsExactly(7);
        assertThat(client.getChildren("/p", false)).containsExactlyInAnyOrder("good", "bad");
        assertThat(metric(replica, "integrity_failures")).isEqualTo(2);
        for (int i = 0; i < 200; i++) {
          client.getChildren("/p", false);
        }
        assertThat(metric(replica, "integrity_failures")).isEqualTo(202);
        client.setData("/p/bad", new byte[] {1}, -1);
        assertThat(client.getData("/p/bad", false, null)).containsExactly(1);
        assertThat(Probes.create(client, "/p/", PERSISTENT_SEQUENTIAL)).isEqualTo("/p/-000000005");
      }
      List<String> reports =
          Files.readAllLines(replica.log()).stream()
              .filter(line -> line.contains("failed its integrity check"))
              .toList();
      assertThat(reports).hasSizeBetween(2, 150);
      assertThat(reports.get(0)).endsWith(damaged);
      assertThat(reports.get(1)).endsWith("/forged\\x0aline");
    }
  }

  @Test
  void plainDataAndAnotherClustersDataStopTheStart() throws Exception {
    try (LocalCluster cluster = LocalCluster.open(TestClusters.options("wrong-data"))) {
      Replica replica = cluster.replica(1);
      edit(replica, tree -> tree.createNode("/app", null, OPEN_ACL_UNSAFE, 0, -1, 1, 1));
      assertRefusesToStart(replica, "cannot run: its data is plain");

      edit(
          replica,
          tree -> {
            tree.deleteNode("/app", 2);
            tree.createNode("/AQ" + "B".repeat(42), null, OPEN_ACL_UNSAFE, 0, -1, 2, 1);
          });
      assertRefusesToStart(replica, "cannot run: its data belongs to another cluster");
    }
  }

  private static void assertRefusesToStart(Replica replica, String reason) throws IOException {
    replica.start();
    eventually().until(() -> !replica.isAlive() || replica.serves());
    assertThat(Files.readString(replica.log())).contains(reason);
    assertThat(replica.isAlive()).isFalse();
  }

  private static void repeat(ZooKeeper client, List<Op> multi) throws Exception {
    for (int i = 0; i < 60; i++) {
      client.multi(multi);
    }
  }

  private static String onlyTopName(DataTree tree) {
    return tree.getNode("/").getChildren().stream()
        .filter(name -> !name.equals("zookeeper"))
        .findFirst()
        .orElseThrow();
  }

  /** Changes a stopped replica's tree, and saves it as the newest snapshot. */
  private static void edit(Replica replica, ThrowingConsumer<DataTree> change) throws IOException {
    File dir = replica.dataDir().toFile();
    FileTxnSnapLog files = new FileTxnSnapLog(dir, dir);
    try {
      DataTree tree = new DataTree();
      ConcurrentHashMap<Long, Integer> sessions = new ConcurrentHashMap<>();
      files.restore(tree, sessions, (header, txn, digest) -> {});
      change.accept(tree);
      files.save(tree, sessions, true);
    } finally {
      files.close();
    }
  }
}

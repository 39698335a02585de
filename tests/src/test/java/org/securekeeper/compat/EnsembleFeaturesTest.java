package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.TestClusters;

/** What takes an ensemble: two voters and an observer. */
class EnsembleFeaturesTest {
  private static final Duration DEADLINE = Duration.ofMinutes(1);

  private static LocalCluster cluster;
  private ZooKeeperAdmin client;
  private String root;

  @BeforeAll
  static void open() throws Exception {
    cluster =
        LocalCluster.open(
            TestClusters.options("features")
                .ledger(false) // It rules out local sessions.
                .replicas(2)
                .observers(1)
                .set("reconfigEnabled", "true")
                // Without a quorum, ZooKeeper can make no other kind of session.
                .set("localSessionsEnabled", "true")
                .set("localSessionsUpgradingEnabled", "true")
                .jvmFlags("-Dreadonlymode.enabled=true", "-Dznode.container.checkIntervalMs=100"));
    SuperUser.appoint(cluster);
  }

  @AfterAll
  static void close() throws Exception {
    cluster.close();
  }

  @BeforeEach
  void connect() throws Exception {
    startAll();
    client = cluster.connect(cluster.replica(1));
    root = TestClusters.subtree(client);
  }

  @AfterEach
  void disconnect() throws Exception {
    client.close();
  }

  private static void startAll() throws Exception {
    cluster.startAll();
    for (Replica replica : cluster.replicas()) {
      await().atMost(DEADLINE).until(() -> !replica.mode().orElse("read-only").equals("read-only"));
    }
  }

  @Test
  void anObserverServesReadsWritesAndWatches() throws Exception {
    assertThat(cluster.replica(3).mode()).contains("observer");
    try (ZooKeeper observed = cluster.connect(cluster.replica(3))) {
      String path =
          observed.create(root + "/n", new byte[] {1}, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
      CompletableFuture<String> changed = new CompletableFuture<>();
      observed.exists(path, event -> changed.complete(event.getPath()));

      client.setData(path, new byte[] {2}, 0);

      assertThat(changed.get(1, TimeUnit.MINUTES)).isEqualTo(root + "/n0000000000");
      assertThat(observed.getData(path, false, null)).containsExactly(2);
    }
  }

  @Test
  void theSuperUserReconfigures() throws Exception {
    String config = new String(client.getConfig(false, null), UTF_8);
    String observer = config.lines().filter(l -> l.startsWith("server.3")).findAny().orElseThrow();
    assertThatThrownBy(() -> client.reconfigure(null, "3", null, -1, null))
        .isInstanceOf(KeeperException.NoAuthException.class);
    client.addAuthInfo("digest", SuperUser.LOGIN.getBytes(UTF_8));
    CompletableFuture<String> changed = new CompletableFuture<>();
    client.getConfig(event -> changed.complete(event.getPath()), null);

    String without = new String(client.reconfigure(null, "3", null, -1, null), UTF_8);
    Stat after = new Stat();
    byte[] with = client.reconfigure(observer, null, null, -1, after);

    assertThat(changed.get(1, TimeUnit.MINUTES)).isEqualTo(ZooDefs.CONFIG_NODE);
    assertThat(without).contains("server.2=").doesNotContain("server.3=");
    assertThat(new String(with, UTF_8)).contains(observer);
    assertThat(after.getDataLength()).isEqualTo(with.length);
  }

  @Test
  void curatorReadsTheConfigAtStart() throws Exception {
    try (CuratorFramework curator =
        CuratorFrameworkFactory.builder()
            .connectString(cluster.replica(1).address())
            .zkClientConfig(cluster.client().config())
            .retryPolicy(new RetryOneTime(100))
            .build()) {
      curator.start();

      await().atMost(DEADLINE).until(() -> curator.getCurrentConfig().getAllMembers().size() == 3);
      assertThat(new String(curator.getConfig().forEnsemble(), UTF_8))
          .contains(":observer;" + cluster.replica(3).address());
    }
  }

  @Test
  void theLeaderRemovesEmptyContainersAndExpiredNodes() throws Exception {
    client.create(root + "/box", null, OPEN_ACL_UNSAFE, CreateMode.CONTAINER);
    client.delete(client.create(root + "/box/", null, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL), 0);
    client.create(
        root + "/ttl", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL_WITH_TTL, null, 1);
    client.create(
        root + "/lasting", null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, null, 3_600_000);

    await()
        .atMost(DEADLINE)
        .untilAsserted(() -> assertThat(client.getChildren(root, false)).containsOnly("lasting"));
  }

  @Test
  void aReplicaWithoutAQuorumServesReadOnly() throws Exception {
    client.setData(root, new byte[] {1}, 0);
    client.close();
    cluster.replica(2).kill();
    Replica alone = cluster.replica(1);
    await().atMost(DEADLINE).until(() -> alone.mode().orElse("").equals("read-only"));

    try (ZooKeeper reader =
        new ZooKeeper(alone.address(), 30_000, event -> {}, true, cluster.client().config())) {
      assertThat(reader.getData(root, false, null)).containsExactly(1);
      assertThat(reader.getState()).isEqualTo(ZooKeeper.States.CONNECTEDREADONLY);
      assertThatThrownBy(() -> reader.setData(root, null, -1))
          .isInstanceOf(KeeperException.NotReadOnlyException.class);
    }
  }

  /** A close is one transaction with every ephemeral path, which each replica must read again. */
  @Test
  void sessionsFullOfEphemeralsCloseAndAllReplicasRestart() throws Exception {
    String parent = root;
    for (int level = 2; level < 5; level++) {
      parent = client.create(parent + "/level", null, OPEN_ACL_UNSAFE, PERSISTENT);
    }
    String prefix = parent + "/";
    for (int batch = 0; batch < 2; batch++) {
      client.multi(
          IntStream.range(batch * 5_000, (batch + 1) * 5_000)
              .mapToObj(i -> Op.create(prefix + i, null, OPEN_ACL_UNSAFE, EPHEMERAL))
              .toList());
    }
    assertThat(client.exists(parent, false).getNumChildren()).isEqualTo(10_000);
    client.close();
    fillASessionToItsLimit(prefix);

    cluster.replicas().forEach(Replica::kill);
    startAll();

    for (Replica replica : cluster.replicas()) {
      try (ZooKeeper reader = cluster.connect(replica)) {
        assertThat(reader.getChildren(parent, false)).isEmpty();
      }
    }
  }

  private void fillASessionToItsLimit(String parent) throws Exception {
    String prefix = parent + "n".repeat(300_000);
    try (ZooKeeper greedy = cluster.connect(cluster.leader().orElseThrow())) {
      // Each stored path has just over 400,000 bytes, and 24 times jute.maxbuffer holds 62.
      for (int i = 0; i < 62; i++) {
        greedy.create(prefix + i, null, OPEN_ACL_UNSAFE, EPHEMERAL);
      }
      assertThatThrownBy(() -> greedy.create(prefix, null, OPEN_ACL_UNSAFE, EPHEMERAL))
          .isInstanceOf(KeeperException.QuotaExceededException.class);
    }
  }
}

package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL_WITH_TTL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.metric;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.TestClusters;

/** One life of an ensemble of two voters and an observer, with shared enclaves. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class EnsembleFeaturesTest {
  private static LocalCluster cluster;

  @BeforeAll
  static void open() throws Exception {
    cluster =
        LocalCluster.open(
            TestClusters.options("features")
                .ledger(false) // It rules out local sessions.
                .replicas(2)
                .observers(1)
                .jvmFlags("-Dznode.container.checkIntervalMs=100")
                .set("reconfigEnabled", "true")
                .set("skipACL", "yes")
                .set("localSessionsEnabled", "true")
                .set("localSessionsUpgradingEnabled", "true")
                .set("securekeeper.maxEnclaves", "1")
                .set("securekeeper.clientsPerEnclave", "16"));
  }

  @AfterAll
  static void close() throws IOException {
    cluster.close();
  }

  @Test
  @Order(1)
  void unprovisionedReplicasVoteAndSayWhyTheyServeNoClientUntilTheOwnerComes() throws Exception {
    cluster.stopAttestationService();
    for (Replica replica : cluster.replicas()) {
      replica.start();
    }
    Replica observer = cluster.replica(3);
    eventually().until(() -> observer.ask("mntr").contains("zk_server_state\tobserver"));
    assertThat(observer.ask("srvr")).contains("not provisioned").doesNotContain("Mode");
    assertThat(metric(observer, "serving")).isZero();
    assertThatThrownBy(() -> observer.askInTls("ruok")).isInstanceOf(IOException.class);

    cluster.startAttestationService();
    cluster.startAll();
    assertThat(metric(observer, "serving")).isEqualTo(1);
  }

  @Test
  @Order(2)
  void localSessionsOnAnObserverShareAnEnclaveAndGetEveryKindOfSequentialNode() throws Exception {
    Replica observer = cluster.replica(3);
    try (ZooKeeper one = cluster.connect(observer);
        ZooKeeper two = cluster.connect(observer)) {
      assertThat(metric(observer, "enclaves")).isEqualTo(1);
      Probes.create(one, "/q", PERSISTENT);
      assertThat(Probes.create(one, "/q/a", PERSISTENT_SEQUENTIAL)).isEqualTo("/q/a0000000000");
      assertThat(Probes.create(two, "/q/b", EPHEMERAL_SEQUENTIAL)).isEqualTo("/q/b0000000001");

      Op sequential = Op.create("/q/c", null, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
      assertThatThrownBy(() -> one.multi(List.of(sequential, Op.check("/absent", 0))))
          .isInstanceOf(KeeperException.NoNodeException.class);
      Op brief = Op.create("/q/d", null, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL_WITH_TTL, 1);
      assertThat(one.multi(List.of(sequential, brief)))
          .extracting(result -> ((OpResult.CreateResult) result).getPath())
          .containsExactly("/q/c0000000002", "/q/d0000000003");
      eventually().until(() -> one.exists("/q/d0000000003", false) == null);

      assertThatThrownBy(() -> Probes.create(one, "/absent/x", CreateMode.PERSISTENT_SEQUENTIAL))
          .isInstanceOf(KeeperException.NoNodeException.class);
    }
  }

  @Test
  @Order(3)
  void ourKeysSurviveTheRewriteThatAReconfigMakes() throws Exception {
    Replica promoted = cluster.replica(3);
    try (ZooKeeperAdmin admin = cluster.connect(cluster.replica(1))) {
      String line =
          new String(admin.getConfig(false, null), StandardCharsets.UTF_8)
              .lines()
              .filter(server -> server.startsWith("server.3="))
              .findFirst()
              .orElseThrow();
      admin.reconfigure(line.replace("observer", "participant"), null, null, -1, null);
    }
    eventually().until(() -> promoted.mode().orElse("").equals("follower"));
    assertThat(Files.readString(promoted.config())).contains("dynamicConfigFile=");
    promoted.restart();
    try (ZooKeeper client = cluster.connect(promoted)) {
      assertThat(client.getData("/q", false, null)).containsExactly(7);
    }
  }
}

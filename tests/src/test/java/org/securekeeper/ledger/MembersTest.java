package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.ledger.Ledgers.metric;
import static org.securekeeper.ledger.Ledgers.patiently;

import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** The ledger in an ensemble whose members are not all alike, or change. */
@Tag("long")
class MembersTest {
  @Test
  void anObserverServesWithoutASeatAndSeatsFollowAReconfig() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(
            TestClusters.options("ledger-members")
                .ledger(true)
                .replicas(3)
                .observers(1)
                .set("reconfigEnabled", "true")
                .set("skipACL", "yes")
                .jvmFlags("-Dznode.container.checkIntervalMs=100"))) {
      Replica observer = cluster.replica(4);
      Replica leader = cluster.leader().orElseThrow();
      Replica leaver = cluster.replica(leader.id() % 3 + 1);
      Replica stayer = cluster.replica(leaver.id() % 3 + 1);
      assertThat(metric(observer, "seated")).isZero();
      try (ZooKeeper client = cluster.connect(observer)) {
        Nodes.create(client, "/box", "", CreateMode.CONTAINER);
        CompletableFuture<EventType> event = new CompletableFuture<>();
        client.exists("/box", seen -> event.complete(seen.getType()));
        client.delete(Nodes.create(client, "/box/", "", CreateMode.EPHEMERAL_SEQUENTIAL), -1);
        assertThat(event.get(1, TimeUnit.MINUTES)).isEqualTo(EventType.NodeDeleted);
      }

      try (ZooKeeperAdmin admin = cluster.connect(leader)) {
        List<String> joining = List.of(asVoter(observer));
        admin.reconfigure(joining, List.of(String.valueOf(leaver.id())), null, -1, null);
      }
      patiently().until(() -> metric(observer, "seated") == 1 && metric(leaver, "seated") == 0);

      // The leader and the former observer are a majority only of the new seats.
      leaver.kill();
      stayer.kill();
      observer.awaitServing();
      try (ZooKeeper client = cluster.connect(observer)) {
        assertThat(Nodes.read(client, Nodes.create(client, "/after", "reconfig")))
            .isEqualTo("reconfig");
      }
      assertThat(metric(observer, "generation")).isEqualTo(1);
      Ledgers.assertNoAlarm(cluster);
    }
  }

  @Test
  void theLinksWorkUnderTheQuorumsTls() throws Exception {
    String store = TestClusters.newFolder("quorum-tls").resolve("store.p12").toString();
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    ProcessBuilder making =
        new ProcessBuilder(
            keytool,
            "-genkeypair",
            "-keyalg",
            "EC",
            "-dname",
            "CN=peer",
            "-keystore",
            store,
            "-storepass",
            "secret");
    assertThat(making.start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(new File(store), "secret".toCharArray());
    keys.setCertificateEntry("trusted", keys.getCertificate("mykey"));
    try (OutputStream out = Files.newOutputStream(Path.of(store))) {
      keys.store(out, "secret".toCharArray());
    }
    ClusterOptions options =
        TestClusters.options("ledger-tls")
            .ledger(true)
            .replicas(2)
            .set("sslQuorum", "true")
            .set("ssl.quorum.hostnameVerification", "false");
    for (String kind : List.of("keyStore", "trustStore")) {
      options.set("ssl.quorum." + kind + ".location", store);
      options.set("ssl.quorum." + kind + ".password", "secret");
    }
    try (LocalCluster cluster = LocalCluster.start(options);
        ZooKeeper client = cluster.connect()) {
      assertThat(Nodes.read(client, Nodes.create(client, "/both", "endorsed")))
          .isEqualTo("endorsed");
      assertThat(metric(cluster.replica(1), "seated") + metric(cluster.replica(2), "seated"))
          .isEqualTo(2);
    }
  }

  @Test
  void aReplicaWithLocalSessionsSaysWhyItServesNobody() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.open(
            TestClusters.options("ledger-local")
                .ledger(true)
                .replicas(2)
                .editConfig(
                    (id, config) -> config.put("localSessionsEnabled", String.valueOf(id == 1))))) {
      cluster.replica(1).start();
      cluster.replica(2).start();
      cluster.replica(2).awaitServing();
      assertThat(cluster.replica(1).ask("srvr"))
          .contains("remove localSessionsEnabled")
          .doesNotContain("Mode:");
    }
  }

  @Test
  void theHeavyServerServesAloneAndWithNoOwner() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(
            TestClusters.options("ledger-weights")
                .afterCrash(AfterCrash.ASK)
                .replicas(3)
                .set("group.1", "1:2:3")
                .set("weight.1", "1")
                .set("weight.2", "1")
                .set("weight.3", "3"))) {
      cluster.stopAttestationService();
      cluster.replica(1).stop();
      cluster.replica(2).kill();
      cluster.replica(3).awaitServing();
      try (ZooKeeper client = cluster.connect(cluster.replica(3))) {
        assertThat(Nodes.read(client, Nodes.create(client, "/heavy", "alone"))).isEqualTo("alone");
      }
      assertThat(metric(cluster.replica(3), "generation")).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'group.1=1\ngroup.2=2', remove every group but one",
    "oraclePath=/dev/null, remove oraclePath",
    "'group.1=1:2\nweight.1=200\nweight.2=101', at most 255 seats"
  })
  void quorumsThatSeatsCannotFollowStopTheStart(String lines, String cause) throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(TestClusters.options("ledger-quorums").replicas(2))) {
      cluster.stopAll();
      Path config = cluster.replica(1).config();
      Files.writeString(config, Files.readString(config) + "\n" + lines + "\n");
      try (Child server = Cli.spawn("server", config)) {
        Outcome outcome = server.await(Duration.ofMinutes(1));
        assertThat(outcome.exit()).isEqualTo(2);
        assertThat(outcome.err()).contains(cause);
      }
    }
  }

  private static String asVoter(Replica observer) throws Exception {
    try (var files = Files.list(observer.dir())) {
      for (var file :
          files.filter(each -> each.getFileName().toString().startsWith("zoo.cfg")).toList()) {
        for (String line : Files.readAllLines(file)) {
          if (line.startsWith("server." + observer.id())) {
            return line.replace("observer", "participant");
          }
        }
      }
    }
    throw new AssertionError("The observer is in no configuration");
  }
}

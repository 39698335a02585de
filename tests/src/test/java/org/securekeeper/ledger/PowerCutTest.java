package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.ledger.Ledgers.patiently;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Recovery;
import org.securekeeper.admin.owner.Standby;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** With witnesses, a cluster comes back from a crash of everything by itself, and only whole. */
class PowerCutTest {
  @Test
  void aStateThatIsOneWriteShortIsRefusedAndTheWholeOneServesItsSessions() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("power-cut-lone"));
        ZooKeeper client = cluster.connect()) {
      Replica replica = cluster.replica(1);
      Path earlier = replica.dir().resolve("earlier");
      Path whole = replica.dir().resolve("whole");
      Nodes.create(client, "/mine", "held", CreateMode.EPHEMERAL);
      patiently().until(() -> replica.dataDir().resolve("ledger/export").toFile().exists());
      replica.pause();
      Ledgers.copy(replica.dataDir(), earlier);
      replica.resume();
      Nodes.create(client, "/last", "acknowledged");

      cutPower(cluster);
      Ledgers.copy(replica.dataDir(), whole);
      replace(replica.dataDir(), earlier);
      cluster.startAttestationService();
      replica.start();
      OwnerFolder owner = OwnerFolder.open(cluster.ownerDir());
      Recovery offered =
          patiently()
              .ignoreException(CommandException.class)
              .until(() -> Recovery.offered(owner), any -> true);
      assertThat(offered.losesCommits()).isTrue();
      assertThat(status(cluster).generation()).isEqualTo(1);
      assertThat(replica.serves()).isFalse();

      replica.kill();
      replace(replica.dataDir(), whole);
      cluster.startAll();
      assertThat(Ledgers.read(client, "/last")).isEqualTo("acknowledged");
      assertThat(client.exists("/mine", false).getEphemeralOwner())
          .isEqualTo(client.getSessionId());
      assertThat(replica.log()).content().doesNotContain("ledger recover");
      Ledgers.assertNoAlarm(cluster);
    }
  }

  @Test
  void aWriteNeedsEitherWitnessAndARecoveryBoth() throws Exception {
    InetSocketAddress spare =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), FreePorts.consecutive(1));
    ClusterOptions options =
        TestClusters.options("power-cut-standby")
            .replicas(3)
            .editConfig(
                (id, config) ->
                    config.merge(
                        "securekeeper.attestationService",
                        ",127.0.0.1:" + spare.getPort(),
                        String::concat));
    try (LocalCluster cluster = LocalCluster.start(options);
        ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/mine", "held", CreateMode.EPHEMERAL);
      Standby.copy(OwnerFolder.open(cluster.ownerDir()), cluster.dir().resolve("standby"));
      OwnerFolder standby = OwnerFolder.open(cluster.dir().resolve("standby"));
      AttestationService second = AttestationService.start(standby, spare);
      try {
        patiently().until(() -> status(cluster).witnesses().size() == 2);
        for (Replica replica : cluster.replicas()) {
          patiently().until(() -> Ledgers.metric(replica, "generation") == 2 && replica.serves());
        }
        assertThat(Ledgers.read(client, "/mine")).isEqualTo("held");
        second.close();
        Nodes.create(client, "/first", "without the standby");
        second = AttestationService.start(standby, spare);
        cluster.stopAttestationService();
        Nodes.create(client, "/second", "without the first");
        cutPower(cluster);
        second.close();

        cluster.startAttestationService();
        for (Replica replica : cluster.replicas()) {
          replica.start();
        }
        OwnerFolder owner = OwnerFolder.open(cluster.ownerDir());
        patiently()
            .ignoreException(CommandException.class)
            .until(() -> Recovery.offered(owner).report().toString().contains("has not answered"));
        assertThat(status(cluster).generation()).isEqualTo(2);
        second = AttestationService.start(standby, spare);
        cluster.startAll();
        assertThat(Ledgers.read(client, "/second")).isEqualTo("without the first");
        assertThat(Ledgers.read(client, "/mine")).isEqualTo("held");
        Ledgers.assertNoAlarm(cluster);
      } finally {
        second.close();
      }
    }
  }

  @Test
  @Tag("long")
  void sessionsAreBackWithinTwiceStocksTime() throws Exception {
    ClusterOptions plain = TestClusters.options("power-cut-stock").replicas(3);
    try (StockCluster stock = StockCluster.open(plain, StockCluster.Transport.TLS_JDK);
        LocalCluster ours =
            LocalCluster.open(TestClusters.options("power-cut-timed").replicas(3))) {
      List<Double> ratios = new ArrayList<>();
      for (int round = 0; round < 5; round++) {
        double theirs = secondsUntilASessionIsBack(stock);
        double own = secondsUntilASessionIsBack(ours);
        System.out.printf("After a power cut: stock %.1f s, SecureKeeper %.1f s%n", theirs, own);
        ratios.add(own / theirs);
      }
      assertThat(ratios.stream().sorted().toList().get(2)).as("of %s", ratios).isLessThan(2);
    }
  }

  private static double secondsUntilASessionIsBack(Cluster cluster) throws Exception {
    cluster.startAll();
    try (ZooKeeper client = cluster.connect()) {
      String mine = Nodes.create(client, "/mine-", "held", CreateMode.EPHEMERAL_SEQUENTIAL);
      cutPower(cluster);
      long start = System.nanoTime();
      if (cluster instanceof LocalCluster local) {
        local.startAttestationService();
      }
      for (Replica replica : cluster.replicas()) {
        replica.start();
      }
      assertThat(Ledgers.read(client, mine)).isEqualTo("held");
      return (System.nanoTime() - start) / 1e9;
    } finally {
      cluster.stopAll();
    }
  }

  /** The service runs in this JVM, and writes nothing when it stops. DevResumeTest kills one. */
  private static void cutPower(Cluster cluster) throws IOException {
    if (cluster instanceof LocalCluster local) {
      local.stopAttestationService();
    }
    for (Replica replica : cluster.replicas()) {
      replica.pause();
    }
    cluster.replicas().forEach(Replica::kill);
  }

  private static void replace(Path folder, Path with) throws IOException {
    Ledgers.delete(folder);
    Ledgers.copy(with, folder);
  }

  private static LedgerStatus status(LocalCluster cluster) throws IOException {
    return ClusterStatus.of(OwnerFolder.open(cluster.ownerDir())).ledger();
  }
}

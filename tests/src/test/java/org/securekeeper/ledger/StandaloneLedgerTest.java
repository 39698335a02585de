package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.ledger.Ledgers.metric;

import java.io.IOException;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The life of one replica's ledger. */
class StandaloneLedgerTest {
  @Test
  void aCleanStopResumesAndACrashWaitsForTheOwner() throws Exception {
    try (LocalCluster cluster =
            LocalCluster.start(TestClusters.options("ledger-stops").afterCrash(AfterCrash.ASK));
        ZooKeeper client = cluster.connect()) {
      Replica replica = cluster.replica(1);
      Nodes.create(client, "/mine", "held", CreateMode.EPHEMERAL);

      replica.restart();
      assertThat(Ledgers.read(client, "/mine")).isEqualTo("held");
      assertThat(metric(replica, "generation")).isEqualTo(2);

      Nodes.create(client, "/last", "acknowledged");
      Ledgers.patiently().until(() -> datedGeneration(cluster) == 2);
      replica.kill();
      replica.start();
      Ledgers.awaitNeedOfRecovery(replica);
      Ledgers.patiently()
          .until(
              () -> Cli.run("ledger", "recover", "--owner", cluster.ownerDir()).failed().out(),
              report -> report.matches("(?s).*Writes after 2\\S+Z may be missing.*"));
      Ledgers.recover(cluster);
      try (ZooKeeper next = cluster.connect()) {
        assertThat(Nodes.read(next, "/last")).isEqualTo("acknowledged");
      }
      Ledgers.patiently().until(() -> !client.getState().isAlive());
      Ledgers.assertNoAlarm(cluster);
    }
  }

  @Test
  void aDeleteThatRacesASessionsEndRaisesNoAlarm() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("ledger-race"));
        ZooKeeper client = cluster.connect()) {
      deleteParentsAsTheirEphemeralsGo(cluster, client);
      Ledgers.assertNoAlarm(cluster);
    }
  }

  @Test
  void theSwitchKeepsDataAndSessionsAndTheLimitRefusesOnlyCreates() throws Exception {
    try (LocalCluster cluster =
            LocalCluster.start(
                TestClusters.options("ledger-switch")
                    .ledger(false)
                    .set("securekeeper.ledgerMaxNodes", "5"));
        ZooKeeper client = cluster.connect()) {
      Replica replica = cluster.replica(1);
      Nodes.create(client, "/box", "before", CreateMode.CONTAINER);
      Nodes.create(client, "/box/item-", "", CreateMode.PERSISTENT_SEQUENTIAL);
      Nodes.create(client, "/mine", "held", CreateMode.EPHEMERAL);
      assertThat(replica.dataDir().resolve("ledger")).doesNotExist();

      Cli.run("ledger", "enable", "--owner", cluster.ownerDir()).succeeded();
      assertThat(Ledgers.read(client, "/box")).isEqualTo("before");
      assertThat(metric(replica, "seated")).isEqualTo(1);
      assertThat(Nodes.create(client, "/box/item-", "during", CreateMode.PERSISTENT_SEQUENTIAL))
          .isEqualTo("/box/item-0000000001");

      assertThatThrownBy(() -> client.multi(List.of(create("/fifth"), create("/sixth"))))
          .isInstanceOf(KeeperException.QuotaExceededException.class);
      Nodes.create(client, "/fifth", "");
      assertThatThrownBy(() -> Nodes.create(client, "/sixth", ""))
          .isInstanceOf(KeeperException.QuotaExceededException.class);
      assertThatThrownBy(() -> Nodes.create(client, "/fifth", ""))
          .isInstanceOf(KeeperException.NodeExistsException.class);
      assertThat(Files.readString(replica.log()))
          .contains("The ledger has 80% of its 5 nodes", "raise securekeeper.ledgerMaxNodes");
      Ledgers.patiently()
          .until(
              () -> Cli.run("status", "--owner", cluster.ownerDir(), "--check"),
              it -> it.exit() != 0 && (it.out() + it.err()).contains("100% of the nodes"));
      client.delete("/fifth", -1);
      Nodes.create(client, "/sixth", "");

      Cli.run("ledger", "disable", "--owner", cluster.ownerDir()).succeeded();
      assertThat(Ledgers.read(client, "/mine")).isEqualTo("held");
      Nodes.create(client, "/seventh", "after");
      assertThat(Cli.run("ledger", "enable", "--owner", cluster.ownerDir()).failed().err())
          .contains("Nothing was changed", "ledgerMaxNodes");
      assertThat(metric(replica, "generation")).isZero();

      // The log now has transactions with tickets, and no ledger reads it.
      replica.kill();
      cluster.startAll();
      assertThat(Ledgers.read(client, "/box/item-0000000001")).isEqualTo("during");
      assertThat(client.getChildren("/", false))
          .containsExactlyInAnyOrder("zookeeper", "box", "mine", "sixth", "seventh");
      Ledgers.assertNoAlarm(cluster);
    }
  }

  /** The generation of the last nonce that the service has seen committed. */
  private static long datedGeneration(LocalCluster cluster) throws IOException {
    String hex = Files.readString(cluster.ownerDir().resolve("replicas/ledger.date"));
    return HexFormat.fromHexDigitsToLong(hex, 0, 16);
  }

  /** Stock can call a parent not empty whose last ephemeral goes in the transaction before. */
  private static void deleteParentsAsTheirEphemeralsGo(LocalCluster cluster, ZooKeeper client)
      throws Exception {
    for (int round = 0; round < 5; round++) {
      CountDownLatch deleted = new CountDownLatch(1);
      Nodes.create(client, "/parent", "");
      try (ZooKeeper holder = cluster.connect()) {
        Nodes.create(holder, "/parent/held", "", CreateMode.EPHEMERAL);
        for (int i = 0; i < 20; i++) {
          deleteUntilGone(client, deleted);
        }
      }
      assertThat(deleted.await(1, TimeUnit.MINUTES)).isTrue();
      Nodes.catchUp(client);
    }
  }

  private static void deleteUntilGone(ZooKeeper client, CountDownLatch deleted) {
    client.delete(
        "/parent",
        -1,
        (code, path, context) -> {
          if (code == KeeperException.Code.NOTEMPTY.intValue()) {
            deleteUntilGone(client, deleted);
          } else {
            deleted.countDown();
          }
        },
        null);
  }

  private static Op create(String path) {
    return Op.create(path, new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
  }
}

package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.ledger.Ledgers.metric;
import static org.securekeeper.ledger.Ledgers.patiently;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** Three replicas keep one history through what befalls them, and none of it raises an alarm. */
class EnsembleLedgerTest {
  /** More than a leader keeps in memory, so one who missed them gets a snapshot. */
  private static final int MANY_WRITES = 600;

  /** Enough that planting and an export each take several calls. */
  private static final int MANY_NODES = 10_000;

  private static LocalCluster cluster;
  private String node;
  private long generation;

  @BeforeAll
  static void start() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("ledger-ensemble")
                .afterCrash(AfterCrash.ASK) // As a production ensemble has it.
                .replicas(3)
                .set("tickTime", "500")
                .set("initLimit", "40")
                .set("maxSessionTimeout", "60000")
                .set("forceSync", "no")
                .set("snapshotSizeFactor", "-1"));
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  @BeforeEach
  void makeANode() throws Exception {
    cluster.startAttestationService();
    cluster.startAll();
    try (ZooKeeper client = cluster.connect()) {
      node = TestClusters.subtree(client);
    }
    generation = metric(leader(), "generation");
  }

  @AfterEach
  void nobodyWasAccused() throws IOException {
    Ledgers.assertNoAlarm(cluster);
  }

  /** The seats that commit in the end are all new, so each was really handed over. */
  @Test
  void eachReplicaCrashesStopsOrLosesItsDataWithNoOwner() throws Exception {
    cluster.stopAttestationService();
    Replica leader = leader();
    List<Replica> followers = others(leader);

    // A new guest would need the owner for its keys.
    leader.killJvm();
    writeAndReturn(leader, "after a crash");
    followers.get(0).stop();
    writeAndReturn(followers.get(0), "after a stop");
    followers.get(1).killJvm();
    Ledgers.delete(followers.get(1).dataDir().resolve("version-2"));
    Ledgers.delete(followers.get(1).dataDir().resolve("ledger"));
    writeAndReturn(followers.get(1), "after a loss");

    assertThat(metric(leader(), "generation")).isEqualTo(generation);
  }

  @Test
  void aReplicaThatFallsBehindTheLogImportsAndKeepsItsSeat() throws Exception {
    Replica leader = leader();
    Replica late = others(leader).get(0);
    Replica third = others(leader).get(1);
    int lines = Files.readAllLines(late.log()).size();
    late.pause();
    try (ZooKeeper client = cluster.connect(leader)) {
      patiently().until(() -> Mntr.read(leader, "learners") == 1);
      for (int i = 0; i < MANY_WRITES; i++) {
        client.setData(node, new byte[0], -1, (code, path, context, stat) -> {}, null);
      }
      Nodes.write(client, node, "far ahead");
    } finally {
      // With the third gone, nothing can commit unless the late one's seat still counts.
      third.kill();
      late.resume();
    }
    patiently()
        .until(
            () ->
                Files.readAllLines(late.log()).stream()
                    .skip(lines)
                    .anyMatch(line -> line.contains("has imported")));
    late.awaitServing();
    assertReads(late, "far ahead");
    assertThat(metric(late, "generation")).isEqualTo(generation);
  }

  @Test
  void aCleanStopNeedsOnlyTheServiceAndKeepsSessions() throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, node + "/mine", "held", CreateMode.EPHEMERAL);
      cluster.stopAll();
      cluster.startAll();
      assertThat(Ledgers.read(client, node + "/mine")).isEqualTo("held");
    }
    assertThat(metric(leader(), "generation")).isGreaterThan(generation);
  }

  @Test
  void aCrashedMajorityServesNobodyUntilTheOwnerDecides() throws Exception {
    Replica survivor = others(leader()).get(0);
    try (ZooKeeper client = cluster.connect(leader())) {
      Nodes.write(client, node, "acknowledged");
      for (Replica replica : others(survivor)) {
        replica.kill();
      }
      for (Replica replica : others(survivor)) {
        replica.start();
      }
      cluster.replicas().forEach(Ledgers::awaitNeedOfRecovery);
      assertThatThrownBy(() -> client.exists(node, false)).isInstanceOf(KeeperException.class);

      Ledgers.recover(cluster);
      patiently().until(() -> !client.getState().isAlive());
    }
    for (Replica replica : cluster.replicas()) {
      assertReads(replica, "acknowledged");
    }
  }

  @Test
  void theSwitchKeepsDataAndSessions() throws Exception {
    try (ZooKeeper client = cluster.connect(others(leader()).get(0))) {
      Nodes.create(client, node + "/mine", "on", CreateMode.EPHEMERAL);
      Cli.run("ledger", "disable", "--owner", cluster.ownerDir()).succeeded();
      assertThat(Ledgers.read(client, node + "/mine")).isEqualTo("on");
      Nodes.write(client, node + "/mine", "off");
      addChildren(client);

      Cli.run("ledger", "enable", "--owner", cluster.ownerDir()).succeeded();
      assertThat(Ledgers.read(client, node + "/mine")).isEqualTo("off");
      assertThat(client.getAllChildrenNumber(node)).isEqualTo(MANY_NODES + 1);
      // A follower learns of an error only from the log.
      assertThatThrownBy(() -> client.setData(node, new byte[0], 7))
          .isInstanceOf(KeeperException.BadVersionException.class);
    }
    for (Replica replica : cluster.replicas()) {
      assertThat(metric(replica, "seated")).isEqualTo(1);
    }
  }

  private void addChildren(ZooKeeper client) throws Exception {
    client.multi(
        IntStream.range(0, MANY_NODES)
            .mapToObj(
                i ->
                    Op.create(
                        node + "/" + Integer.toString(i, 36),
                        null,
                        Ids.OPEN_ACL_UNSAFE,
                        CreateMode.PERSISTENT))
            .toList());
  }

  private void writeAndReturn(Replica absent, String value) throws Exception {
    Replica present = others(absent).get(0);
    present.awaitServing();
    try (ZooKeeper client = cluster.connect(present)) {
      patiently().untilAsserted(() -> Nodes.write(client, node, value));
    }
    cluster.startAll();
    assertReads(absent, value);
  }

  private void assertReads(Replica replica, String value) throws Exception {
    try (ZooKeeper client = cluster.connect(replica)) {
      assertThat(Ledgers.read(client, node)).isEqualTo(value);
    }
  }

  private static Replica leader() {
    return patiently().until(cluster::leader, found -> found.isPresent()).orElseThrow();
  }

  private static List<Replica> others(Replica one) {
    return cluster.replicas().stream().filter(replica -> replica.id() != one.id()).toList();
  }
}

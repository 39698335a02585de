package org.securekeeper.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.ledger.Ledgers.metric;
import static org.securekeeper.ledger.Ledgers.patiently;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ZKDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** Days on which real servers need no person. SimulationTest plays their like in CI. */
@Tag("long")
class BadDaysTest {
  private static LocalCluster cluster;
  private final List<Long> logLengths = new ArrayList<>();
  private String node;

  @BeforeAll
  static void start() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("bad-days")
                .afterCrash(AfterCrash.ASK)
                .replicas(3)
                .set("tickTime", "500")
                .set("initLimit", "40")
                .set("syncLimit", "20")
                .set("maxSessionTimeout", "120000")
                .set("maxClientCnxns", "0")
                .set("snapshotSizeFactor", "-1")
                .set("forceSync", "no"));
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
      Nodes.write(client, node, "acknowledged");
    }
    for (Replica replica : cluster.replicas()) {
      logLengths.add(Files.size(replica.log()));
    }
  }

  @AfterEach
  void nobodyWasAccused() throws IOException {
    Ledgers.assertNoAlarm(cluster);
  }

  @Test
  void oneIsStoppedAndAnotherRestartedAndThenKilled() throws Exception {
    cluster.replica(3).stop();
    cluster.replica(2).restart();
    cluster.replica(2).kill();
    cluster.replica(2).start();
    assertServesUnasked(cluster.replica(2));
  }

  /** Its followers never hear from it in the new generation. */
  @Test
  void theLeaderIsKilledJustAfterAWholeRestart() throws Exception {
    cluster.stopAttestationService();
    cluster.stopAll();
    for (Replica replica : cluster.replicas()) {
      replica.start();
    }
    cluster.replicas().forEach(Ledgers::awaitNeedOfTheService);
    Replica leader = Ledgers.leader(cluster);
    long generation = metric(leader, "generation");
    cluster.startAttestationService();
    patiently()
        .pollInterval(Duration.ofMillis(2))
        .until(() -> metric(leader, "generation") > generation);
    leader.kill();
    assertServesUnasked(cluster.replica(leader.id() % 3 + 1));
  }

  @Test
  void anEpochPassesWithNoWriteWhileTheServiceIsDown() throws Exception {
    cluster.stopAttestationService();
    cluster.stopAll();
    List<Replica> two = cluster.replicas().subList(0, 2);
    for (Replica replica : two) {
      replica.start();
    }
    two.forEach(Ledgers::awaitNeedOfTheService);
    Replica leader = Ledgers.leader(cluster);
    Replica follower = two.get(leader.id() % 2);
    follower.stop();
    patiently().until(() -> !Ledgers.leads(leader));
    follower.start();
    patiently().until(() -> Ledgers.leads(leader));
    Ledgers.awaitNeedOfTheService(follower);
    cluster.stopAll();
    cluster.startAttestationService();
    cluster.startAll();
    assertServesUnasked(follower);
  }

  /** The old exports stand for ledgers that could import nothing after those snapshots. */
  @Test
  void everyLogHasAHoleAfterTheLastExport() throws Exception {
    Map<Path, byte[]> exports = new HashMap<>();
    for (Replica each : cluster.replicas()) {
      Path export = each.dataDir().resolve("ledger/export");
      exports.put(export, Files.readAllBytes(export));
    }
    for (Replica away : cluster.replicas()) {
      away.stop();
      Replica other = cluster.replica(away.id() % 3 + 1);
      other.awaitServing();
      try (ZooKeeper client = cluster.connect(other)) {
        for (int i = 0; i < ZKDatabase.DEFAULT_COMMIT_LOG_COUNT; i++) {
          client.setData(node, new byte[0], -1, (code, path, context, stat) -> {}, null);
        }
        Nodes.write(client, node, "acknowledged");
      }
      away.start();
      away.awaitServing();
    }
    cluster.stopAll();
    for (Map.Entry<Path, byte[]> export : exports.entrySet()) {
      Files.write(export.getKey(), export.getValue());
    }

    cluster.startAll();

    assertServesUnasked(cluster.replica(1));
    assertThat(cluster.replicas())
        .anySatisfy(it -> assertThat(logSinceStart(it)).contains("has filled a hole"));
  }

  @Test
  void aFloodOfEventsWaitsForTheLedger() throws Exception {
    int watchers = 450;
    int creates = 1_000;
    Replica leader = cluster.leader().orElseThrow();
    cluster.replica(leader.id() % 3 + 1).stop();
    CountDownLatch events = new CountDownLatch(2 * creates * watchers);
    List<ZooKeeper> clients = new ArrayList<>();
    try {
      for (int i = 0; i < watchers; i++) {
        clients.add(new ZooKeeper(leader.address(), 120_000, e -> {}, cluster.client().config()));
        clients
            .get(i)
            .addWatch(
                node,
                event -> {
                  if (event.getType() == EventType.NodeCreated) {
                    events.countDown();
                  }
                },
                AddWatchMode.PERSISTENT_RECURSIVE);
      }
      for (String batch : List.of("/a", "/b")) {
        List<Op> ops =
            IntStream.range(0, creates)
                .mapToObj(
                    i ->
                        Op.create(
                            node + batch + i, null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT))
                .toList();
        clients.get(0).multi(ops, (code, path, context, results) -> {}, null);
      }
      events.await(2, TimeUnit.MINUTES);
      assertThat(events.getCount()).isZero();
    } finally {
      clients.parallelStream().forEach(BadDaysTest::close);
    }
    assertThat(logSinceStart(leader)).doesNotContain("Replacing the ledger");
  }

  @Test
  void aClientHearsOfItsEndOnlyOnceItsEphemeralsAreGone() throws Exception {
    CompletableFuture<Void> expired = new CompletableFuture<>();
    try (ZooKeeper holder =
        new ZooKeeper(
            cluster.connectString(),
            120_000,
            event -> {
              if (event.getState() == KeeperState.Expired) {
                expired.complete(null);
              }
            },
            cluster.client().config())) {
      Nodes.create(holder, node + "/lock", "", CreateMode.EPHEMERAL);
      cluster.replicas().forEach(Replica::kill);
      cluster.replica(1).start();
      cluster.replica(2).start();
      Ledgers.awaitNeedOfRecovery(cluster.replica(1));
      Ledgers.recover(cluster);
      expired.get(1, TimeUnit.MINUTES);
    }
    try (ZooKeeper client = cluster.connect()) {
      assertThat(client.exists(node + "/lock", false)).isNull();
    }
  }

  private void assertServesUnasked(Replica replica) throws Exception {
    replica.awaitServing();
    try (ZooKeeper client = cluster.connect(replica)) {
      assertThat(Ledgers.read(client, node)).isEqualTo("acknowledged");
    }
    for (Replica each : cluster.replicas()) {
      assertThat(logSinceStart(each)).doesNotContain("ledger recover");
    }
  }

  private String logSinceStart(Replica replica) throws IOException {
    byte[] log = Files.readAllBytes(replica.log());
    int from = logLengths.get(replica.id() - 1).intValue();
    return new String(log, from, log.length - from, UTF_8);
  }

  private static void close(ZooKeeper client) {
    try {
      client.close();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}

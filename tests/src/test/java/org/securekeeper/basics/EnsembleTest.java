package org.securekeeper.basics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.cluster.Nodes.read;
import static org.securekeeper.cluster.Nodes.write;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Python;
import org.securekeeper.cluster.TestClusters;

/** Stock clients against three replicas. */
class EnsembleTest {
  private final List<ZooKeeper> clients = new ArrayList<>();
  private LocalCluster cluster;
  private String root;

  @BeforeEach
  void connectToEachReplica() throws Exception {
    cluster = TestClusters.sharedEnsemble();
    for (Replica replica : cluster.replicas()) {
      clients.add(cluster.connect(replica));
    }
    root = TestClusters.subtree(clients.get(0));
  }

  @AfterEach
  void disconnect() throws Exception {
    for (ZooKeeper client : clients) {
      client.close();
    }
  }

  @Test
  void theLeaderQueuesNoFollowersWriteTwice() throws Exception {
    for (ZooKeeper client : clients) {
      client.setData(root, null, -1);
    }
    Replica leader = cluster.leader().orElseThrow();
    assertThat(Mntr.read(leader, "requests_not_forwarded_to_commit_processor")).isPositive();
  }

  @Test
  void whatOneReplicaWritesTheOthersRead() throws Exception {
    String path = Nodes.create(clients.get(0), root + "/größe 大", "first");
    assertThat(read(clients.get(1), path)).isEqualTo("first");
    assertThat(clients.get(1).getChildren(root, false)).containsExactly("größe 大");

    byte[] large = new byte[300_000];
    new Random(1).nextBytes(large);
    assertThat(clients.get(1).setData(path, large, 0).getDataLength()).isEqualTo(large.length);
    assertThatThrownBy(() -> clients.get(2).setData(path, new byte[0], 0))
        .isInstanceOf(KeeperException.BadVersionException.class);
    Stat stat = new Stat();
    assertThat(clients.get(2).getData(path, false, stat)).isEqualTo(large);
    assertThat(stat.getVersion()).isEqualTo(1);

    clients.get(2).delete(path, 1);
    Nodes.catchUp(clients.get(0));
    assertThat(clients.get(0).exists(path, false)).isNull();
  }

  @Test
  void watchesFireAcrossReplicas() throws Exception {
    BlockingQueue<String> events = new LinkedBlockingQueue<>();
    Watcher watcher = event -> events.add(event.getType() + " " + event.getPath());
    ZooKeeper watching = clients.get(1);
    String path = root + "/member";

    Nodes.catchUp(watching);
    watching.exists(path, watcher);
    watching.getChildren(root, watcher);
    Nodes.create(clients.get(2), path, "joined", EPHEMERAL);
    assertThat(events.poll(30, SECONDS)).isEqualTo("NodeCreated " + path);
    assertThat(events.poll(30, SECONDS)).isEqualTo("NodeChildrenChanged " + root);

    watching.getData(path, watcher, null);
    write(clients.get(0), path, "busy");
    assertThat(events.poll(30, SECONDS)).isEqualTo("NodeDataChanged " + path);

    watching.exists(path, watcher);
    clients.get(2).close();
    assertThat(events.poll(30, SECONDS)).isEqualTo("NodeDeleted " + path);
  }

  @Test
  void concurrentSequentialCreatesGetEachNumberOnce() throws Exception {
    int count = 150;
    Map<String, CompletableFuture<String>> pathByValue = new HashMap<>();
    for (int i = 0; i < count; i++) {
      CompletableFuture<String> created = new CompletableFuture<>();
      pathByValue.put("value " + i, created);
      clients
          .get(i % 3)
          .create(
              root + "/from" + i % 3 + "-",
              ("value " + i).getBytes(UTF_8),
              OPEN_ACL_UNSAFE,
              PERSISTENT_SEQUENTIAL,
              (code, path, context, name) -> created.complete(code == 0 ? name : "error " + code),
              null);
    }
    List<Integer> numbers = new ArrayList<>();
    for (var entry : pathByValue.entrySet()) {
      String path = entry.getValue().get(60, SECONDS);
      assertThat(path).matches(root + "/from[012]-\\d{10}");
      ZooKeeper creator = clients.get(path.charAt(path.length() - 12) - '0');
      assertThat(creator.getData(path, false, null)).asString(UTF_8).isEqualTo(entry.getKey());
      numbers.add(Integer.parseInt(path.substring(path.length() - 10)));
    }
    assertThat(numbers)
        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, count).boxed().toList());
  }

  @Test
  void numbersAreThoseThatStockGives() throws Exception {
    try (ZooKeeper stock = TestClusters.sharedStock().connect()) {
      Nodes.create(stock, root, "");
      assertThat(numberAmongOtherWrites(clients.get(0)))
          .hasSize(4)
          .isEqualTo(numberAmongOtherWrites(stock));
    }
  }

  @Test
  void kazooReadsWritesWatchesAndCounts() throws Exception {
    Python.run(cluster.client(), "basics.py", "exercise", cluster.connectString(), root)
        .succeeded();
    assertThat(read(clients.get(0), root + "/größe")).isEqualTo("from kazoo");
  }

  /** The leader keeps 500 transactions in memory. It would send a snapshot if its log had a gap. */
  @Test
  void aReplicaThatHasMissedMoreThanTheLeaderRemembersGetsItFromTheLog() throws Exception {
    int count = 700;
    try (LocalCluster own = LocalCluster.start(TestClusters.options("behind").replicas(3))) {
      Replica leader = own.leader().orElseThrow();
      Replica away = own.replicas().stream().filter(it -> it != leader).findAny().orElseThrow();
      try (ZooKeeper client = own.connect(leader)) {
        Nodes.create(client, "/q", "");
        away.kill();
        for (int i = 1; i < count; i++) {
          client.create(
              "/q/", null, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL, (c, p, x, n) -> {}, null);
        }
        Nodes.create(client, "/q/last", "");
      }
      long snapshots = Mntr.read(leader, "snap_count");
      away.start();
      away.awaitServing();
      assertThat(Mntr.read(leader, "snap_count")).isEqualTo(snapshots);
      try (ZooKeeper client = own.connect(away)) {
        assertThat(client.getChildren("/q", false)).hasSize(count);
      }
    }
  }

  @Test
  void dataAndNumberingOutliveARestartOfEveryReplica() throws Exception {
    String first = Nodes.create(clients.get(0), root + "/n-", "kept", PERSISTENT_SEQUENTIAL);
    disconnect();
    cluster.stopAll();
    cluster.startAll();

    try (ZooKeeper client = cluster.connect()) {
      assertThat(read(client, first)).isEqualTo("kept");
      assertThat(Nodes.create(client, root + "/n-", "", PERSISTENT_SEQUENTIAL))
          .isEqualTo(root + "/n-0000000001");
    }
    assertThat(
            Python.run(cluster.client(), "basics.py", "read", cluster.connectString(), first)
                .succeeded()
                .out())
        .isEqualTo("kept\nkept\nkept\n");
  }

  private List<String> numberAmongOtherWrites(ZooKeeper client) throws Exception {
    List<String> names = new ArrayList<>();
    names.add(Nodes.create(client, root + "/a-", "", PERSISTENT_SEQUENTIAL));
    client.delete(Nodes.create(client, root + "/plain", ""), -1);
    names.add(Nodes.create(client, root + "/b-", "", EPHEMERAL_SEQUENTIAL));
    client.delete(names.get(0), -1);
    names.add(Nodes.create(client, root + "/", "", PERSISTENT_SEQUENTIAL));
    names.add(Nodes.create(client, names.get(2) + "/deeper-", "", PERSISTENT_SEQUENTIAL));
    return names;
  }
}

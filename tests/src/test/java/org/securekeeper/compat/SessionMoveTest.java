package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;

/** ZooKeeper's own client takes its session, with a chroot, from one replica to another. */
class SessionMoveTest {
  private static final Duration DEADLINE = Duration.ofMinutes(1);

  private final LocalCluster cluster = TestClusters.sharedEnsemble();
  private final Queue<WatchedEvent> events = new ConcurrentLinkedQueue<>();
  private ZooKeeper writer;
  private ZooKeeper mover;
  private String root;

  @BeforeEach
  void connect() throws Exception {
    writer = cluster.connect(cluster.replica(3));
    root = TestClusters.subtree(writer);
    mover =
        ClientAccess.connect(
            cluster.replica(1).address() + root,
            cluster.client().config(),
            Duration.ofSeconds(40),
            events::add);
    mover.sync("/");
  }

  @AfterEach
  void close() throws Exception {
    mover.close();
    writer.close();
  }

  private void move() throws Exception {
    mover.updateServerList(cluster.replica(2).address());
    await().atMost(DEADLINE).until(() -> count(KeeperState.SyncConnected) == 2);
    mover.sync("/");
    assertThat(cluster.replica(2).ask("cons")).contains(Long.toHexString(mover.getSessionId()));
  }

  private long count(KeeperState state) {
    return events.stream()
        .filter(event -> event.getType() == EventType.None && event.getState() == state)
        .count();
  }

  private List<String> paths(EventType type) {
    return events.stream().filter(e -> e.getType() == type).map(WatchedEvent::getPath).toList();
  }

  @Test
  void twelveThousandWatchesComeAlongInOneReconnect() throws Exception {
    List<String> paths = IntStream.range(0, 12_000).mapToObj(i -> "/" + i).toList();
    paths.forEach(path -> mover.exists(path, true, (code, name, context, stat) -> {}, null));
    mover.sync("/");

    move();
    List<Op> creates = new ArrayList<>();
    for (String path : paths) {
      creates.add(Op.create(root + path, null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));
      if (creates.size() == 4_000) {
        writer.multi(creates);
        creates.clear();
      }
    }

    await().atMost(DEADLINE).until(() -> paths(EventType.NodeCreated).size() >= paths.size());
    assertThat(paths(EventType.NodeCreated)).isEqualTo(paths);
    assertThat(count(KeeperState.Disconnected)).isOne();
  }

  @Test
  void ephemeralsCredentialsAndPersistentWatchesComeAlong() throws Exception {
    mover.addAuthInfo("digest", "ann:secret".getBytes(UTF_8));
    String mine = mover.create("/n-", null, Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL);
    mover.addWatch("/", AddWatchMode.PERSISTENT_RECURSIVE);

    move();
    writer.setData(root + mine, new byte[] {7}, 0);

    assertThat(mine).isEqualTo("/n-0000000000");
    await().atMost(DEADLINE).until(() -> paths(EventType.NodeDataChanged).equals(List.of(mine)));
    assertThat(mover.getData(mine, false, null)).containsExactly(7);
    assertThat(mover.exists(mine, false).getEphemeralOwner()).isEqualTo(mover.getSessionId());
    assertThat(mover.whoAmI()).anyMatch(identity -> identity.getUser().equals("ann"));
  }
}

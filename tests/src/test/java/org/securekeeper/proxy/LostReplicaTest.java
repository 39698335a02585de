package org.securekeeper.proxy;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.Watcher.Event.KeeperState.Disconnected;
import static org.apache.zookeeper.Watcher.Event.KeeperState.SyncConnected;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.RawSession.Session;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

/** A client with no TLS and one address keeps its session, whatever becomes of its replica. */
@Timeout(180)
class LostReplicaTest {
  @Test
  void aKilledReplicaCostsNoSessionEphemeralOrWatch() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    Replica leader = cluster.leader().orElseThrow();
    Replica doomed = cluster.replica(leader.id() % 3 + 1);
    Events events = new Events();
    try (Wiretap spare = new Wiretap(leader.port()).refuse();
        ProxyServer proxy = Proxies.start(cluster, doomed.address(), spare.address());
        ZooKeeper zk = Proxies.connect(proxy.connectString(), events);
        ZooKeeper other = cluster.connect(leader)) {
      String root = TestClusters.subtree(zk);
      long session = zk.getSessionId();
      zk.create(root + "/alive", null, OPEN_ACL_UNSAFE, EPHEMERAL);
      zk.getData(root, true, null);
      zk.addWatch(root + "/later", AddWatchMode.PERSISTENT);

      doomed.kill();
      events.await(Disconnected);
      other.setData(root, new byte[1], -1);
      spare.admit();

      assertThat(events.awaitNode()).isEqualTo("NodeDataChanged " + root);
      assertThat(zk.exists(root + "/alive", false).getEphemeralOwner()).isEqualTo(session);
      other.create(root + "/later", null, OPEN_ACL_UNSAFE, PERSISTENT);
      assertThat(events.awaitNode()).isEqualTo("NodeCreated " + root + "/later");
      assertThat(zk.getSessionId()).isEqualTo(session);
    }
  }

  /** A raw session never gives up by itself, as some clients do not. */
  @Test
  void aHungReplicaIsLeftAndThenAvoided() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    Replica leader = cluster.leader().orElseThrow();
    Replica doomed = cluster.replica(leader.id() % 3 + 1);
    try (Wiretap hanging = new Wiretap(doomed.port());
        Wiretap spare = new Wiretap(leader.port()).refuse();
        ProxyServer proxy = Proxies.start(cluster, hanging.address(), spare.address());
        RawSession first = new RawSession(Proxies.socket(proxy), null)) {
      Session session = first.connect(Session.lasting(12_000), true);
      String path = "/alive-" + session.id();
      CreateRequest create = new CreateRequest(path, new byte[3], OPEN_ACL_UNSAFE, 1);
      assertThat(first.call(OpCode.create, create)).isZero();
      spare.admit();
      doomed.pause();
      try {
        first.request(OpCode.getData, new GetDataRequest(path, false));
        assertThat(first.isHungUp()).isTrue();
        try (RawSession second = new RawSession(Proxies.socket(proxy), session)) {
          assertThat(second.id()).isEqualTo(session.id());
          assertThat(second.read(path)).hasSize(3);
        }
        assertThat(hanging.calls()).isOne();
      } finally {
        doomed.resume();
      }
    }
  }

  @Test
  void aReplicaThatHangsInTheHandshakeIsPassedOver() throws Exception {
    LocalCluster cluster = TestClusters.shared();
    try (Wiretap hanging = new Wiretap(cluster.replica(1).port())) {
      hanging.freeze();
      // The order is random, so go on until the bad one has come first.
      while (hanging.calls() == 0) {
        try (ProxyServer proxy =
                Proxies.start(cluster, hanging.address(), cluster.connectString());
            RawSession session = new RawSession(Proxies.socket(proxy))) {
          assertThat(session.id()).isNotZero();
        }
      }
    }
  }

  @Test
  void aReplicaThatIsBehindIsPassedOver() throws Exception {
    // Two servers of one owner that do not know of each other, so the second never catches up.
    var apart =
        TestClusters.options("proxy-behind")
            .ledger(false) // It would not let both serve.
            .replicas(2)
            .editConfig((id, config) -> config.keySet().removeAll(List.of("server.1", "server.2")));
    try (LocalCluster cluster = LocalCluster.start(apart);
        Wiretap behind = new Wiretap(cluster.replica(2).port());
        ZooKeeper zk = cluster.connect(cluster.replica(1))) {
      long zxid = zk.exists(TestClusters.subtree(zk), false).getCzxid();
      while (behind.calls() == 0) {
        try (ProxyServer proxy =
                Proxies.start(cluster, behind.address(), cluster.replica(1).address());
            RawSession raw = new RawSession(Proxies.socket(proxy), null)) {
          raw.write(
              RawSession.frame(
                  new ConnectRequest(
                      0, zxid, 30_000, zk.getSessionId(), zk.getSessionPasswd(), false)));
          assertThat(ByteBuffer.wrap(raw.readFrame()).getLong(8)).isEqualTo(zk.getSessionId());
        }
      }
    }
  }

  @Test
  void aSessionOutlivesTheProxy() throws Exception {
    LocalCluster cluster = TestClusters.shared();
    Events events = new Events();
    ProxyServer first = Proxies.start(cluster, cluster.connectString());
    ProxyOptions samePort = Proxies.options(cluster.connectString()).listen(first.address());
    try (ZooKeeper zk = Proxies.connect(first.connectString(), events)) {
      String path = zk.create(TestClusters.subtree(zk) + "/a", null, OPEN_ACL_UNSAFE, EPHEMERAL);
      first.close();
      events.await(Disconnected);
      try (ProxyServer second = ProxyServer.start(Proxies.tls(cluster).build(), samePort)) {
        events.await(SyncConnected);
        assertThat(zk.exists(path, false).getEphemeralOwner()).isEqualTo(zk.getSessionId());
        assertThat(second.address()).isEqualTo(first.address());
      }
    }
  }
}

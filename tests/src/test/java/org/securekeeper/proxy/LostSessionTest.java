package org.securekeeper.proxy;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.proto.RequestHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.ledger.LyingHost;

/** A lock's holder learns that its session has ended, though the host goes on answering it. */
@Timeout(60)
class LostSessionTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(6);

  private record Holder(ZooKeeper client, Events events) implements AutoCloseable {
    static Holder of(String server, ZKClientConfig config) throws Exception {
      Events events = new Events();
      return new Holder(ClientAccess.connect(server, config, TIMEOUT, events), events);
    }

    /** With calls that say nothing of the tree, so that no voucher gives the end away. */
    void keepBusy() {
      Runnable calls =
          () -> {
            try {
              while (client.getState().isConnected()) {
                client.whoAmI();
              }
            } catch (InterruptedException e) {
              Thread.currentThread().interrupt();
            }
          };
      new Thread(calls).start();
    }

    @Override
    public void close() throws InterruptedException {
      client.close();
    }
  }

  @Test
  void whenItIsIdleOrUsesTheLibraryOrTheProxy() throws Exception {
    try (LocalCluster cluster =
            LocalCluster.start(TestClusters.options("lost-session").mainClass(LyingHost.class));
        ProxyServer proxy = Proxies.start(cluster, cluster.connectString());
        Holder idle = Holder.of(cluster.connectString(), cluster.client().config());
        Holder library =
            Holder.of(cluster.connectString(), Proxies.tls(cluster).build().clientConfig());
        Holder proxied = Holder.of(proxy.connectString(), new ZKClientConfig())) {
      List<Holder> holders = List.of(idle, library, proxied);
      for (Holder holder : holders) {
        String lock = Nodes.create(holder.client, "/" + holders.indexOf(holder), "", EPHEMERAL);
        LyingHost.order(
            cluster.replica(1), LyingHost.Edit.END_OWNER, holder.client.exists(lock, false));
        if (!holder.equals(idle)) {
          holder.keepBusy();
        }
      }
      for (Holder holder : holders) {
        holder.events.await(KeeperState.Disconnected);
      }
    }
  }

  @Test
  void everyReplicaOfAnEnsembleAnswersPings() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    for (Replica replica : cluster.replicas()) {
      try (RawSession session = new RawSession(cluster.client().openTls(replica.port()))) {
        session.write(RawSession.frame(new RequestHeader(ClientCnxn.PING_XID, OpCode.ping)));
        assertThat(session.reply()).isZero();
      }
    }
  }
}

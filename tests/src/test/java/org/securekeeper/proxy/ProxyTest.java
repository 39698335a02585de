package org.securekeeper.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.imps.EnsembleTracker;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.RequestHeader;
import org.apache.zookeeper.proto.SetDataRequest;
import org.apache.zookeeper.server.quorum.flexible.QuorumMaj;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.RawSession.Session;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

/** What passes through the proxy, and how much of it at a time. */
@Timeout(180)
class ProxyTest {
  private static final int VALUE = 1_000_000;
  private static final int FLOOD = 80;

  private final LocalCluster cluster = TestClusters.shared();

  @Test
  void answersFourLetterWordsAlsoToAToolThatEndsItsOutput() throws Exception {
    try (ProxyServer proxy = Proxies.start(cluster, cluster.connectString())) {
      assertThat(ask(proxy, "ruok\n")).isEqualTo("imok");
      assertThat(ask(proxy, "srvr")).contains("Mode: standalone");
      assertThat(ask(proxy, "mntr")).contains("zk_znode_count");
    }
  }

  @Test
  void takesRequestsInAnyPiecesAndBeforeTheSessionIsThere() throws Exception {
    try (ProxyServer proxy = Proxies.start(cluster, cluster.connectString());
        RawSession raw = new RawSession(Proxies.socket(proxy), null)) {
      raw.writeInPiecesOf(1);
      raw.write(RawSession.connectRequest());
      raw.request(OpCode.getData, new GetDataRequest("/missing", false));
      raw.write(RawSession.frame(new RequestHeader(2, OpCode.closeSession)));
      assertThat(raw.readFrame()).hasSize(37);
      assertThat(raw.reply()).isEqualTo(-101);
      assertThat(raw.reply()).isZero();
      assertThat(raw.isHungUp()).isTrue();
    }
  }

  @Test
  void aSlowReplicaSlowsTheClientDown() throws Exception {
    try (Wiretap wire = new Wiretap(cluster.replica(1).port());
        ProxyServer proxy = Proxies.start(cluster, wire.address());
        RawSession raw = new RawSession(Proxies.socket(proxy), Session.NEW)) {
      wire.freeze();
      AtomicLong written = new AtomicLong();
      AtomicBoolean enough = new AtomicBoolean();
      FutureTask<Void> flood =
          new FutureTask<>(
              () -> {
                while (written.get() < FLOOD && !enough.get()) {
                  raw.request(OpCode.setData, new SetDataRequest("/missing", new byte[VALUE], -1));
                  written.incrementAndGet();
                }
                return null;
              });
      new Thread(flood).start();
      assertThat(onceStill(written::get)).isLessThan(FLOOD / 2);
      enough.set(true);
      wire.admit();
      flood.get();
      for (int i = 0; i < written.get(); i++) {
        assertThat(raw.reply()).isEqualTo(-101);
      }
    }
  }

  @Test
  void aSlowClientSlowsTheReplicaDown() throws Exception {
    try (Wiretap wire = new Wiretap(cluster.replica(1).port());
        ProxyServer proxy = Proxies.start(cluster, wire.address());
        RawSession raw = new RawSession(Proxies.socket(proxy), Session.NEW);
        ZooKeeper zk = cluster.connect()) {
      String path = TestClusters.subtree(zk);
      zk.setData(path, new byte[VALUE], -1);
      for (int i = 0; i < FLOOD; i++) {
        raw.request(OpCode.getData, new GetDataRequest(path, false));
      }
      long inBuffers = onceStill(wire::received) / VALUE;
      assertThat(inBuffers).isLessThan(FLOOD / 2);
      for (int i = 0; i < inBuffers + 2; i++) {
        GetDataResponse response = new GetDataResponse();
        assertThat(raw.reply(response)).isZero();
        assertThat(response.getData()).hasSize(VALUE);
      }
      zk.delete(path, -1);
    }
  }

  @Test
  void curatorStaysWithTheProxyWhenItReadsTheServerList() throws Exception {
    LocalCluster ensemble = TestClusters.sharedEnsemble();
    try (ProxyServer proxy = Proxies.start(ensemble, ensemble.connectString());
        ZooKeeper direct = ensemble.connect();
        CuratorFramework curator =
            CuratorFrameworkFactory.newClient(proxy.connectString(), new RetryOneTime(100))) {
      assertThat(nextHosts(direct.getConfig(false, null))).contains(ensemble.replica(1).address());
      curator.start();
      Stat stat = new Stat();
      byte[] config = curator.getConfig().storingStatIn(stat).forEnsemble();
      assertThat(config).hasSize(stat.getDataLength());
      assertThat(config).asString(UTF_8).contains("server.3=127.0.0.1:", ":participant\nversion=");
      assertThat(nextHosts(config)).isEmpty();
    }
  }

  /** Where Curator would move to, by its own code. */
  private static String nextHosts(byte[] config) throws Exception {
    Properties lines = new Properties();
    lines.load(new ByteArrayInputStream(config));
    return EnsembleTracker.configToConnectionString(new QuorumMaj(lines));
  }

  /** The count at which a flood has come to rest. */
  private static long onceStill(LongSupplier count) {
    AtomicLong last = new AtomicLong();
    await()
        .atMost(Duration.ofMinutes(1))
        .during(Duration.ofMillis(500))
        .until(() -> last.getAndSet(count.getAsLong()) == last.get() && last.get() > 0);
    return last.get();
  }

  private static String ask(ProxyServer proxy, String word) throws IOException {
    try (Socket socket = Proxies.socket(proxy)) {
      socket.getOutputStream().write(word.getBytes(UTF_8));
      socket.shutdownOutput();
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}

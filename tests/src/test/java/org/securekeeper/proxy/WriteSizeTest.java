package org.securekeeper.proxy;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

/** What the host sees of a client's own writes. */
@Timeout(120)
class WriteSizeTest {
  private final LocalCluster cluster = TestClusters.shared();
  private final Wiretap wire = new Wiretap(cluster.replica(1).port());

  WriteSizeTest() throws IOException {}

  @AfterEach
  void stop() throws IOException {
    wire.close();
  }

  @Test
  void theLibraryShowsOneLength() throws Exception {
    try (ZooKeeper zk = Proxies.tls(cluster).build().connect(wire.address(), 30_000, null)) {
      assertThat(lengthsOfWrites(zk)).hasSize(1);
    }
  }

  @Test
  void soDoesItsConfigUnderTheUsualTlsSettings() throws Exception {
    ZKClientConfig config = Proxies.tls(cluster).build().clientConfig();
    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    config.setProperty(
        ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, ClientCnxnSocketNetty.class.getName());
    try (ZooKeeper zk = new ZooKeeper(wire.address(), 30_000, event -> {}, config)) {
      assertThat(lengthsOfWrites(zk)).hasSize(1);
    }
  }

  @Test
  void theProxyShowsOneLength() throws Exception {
    try (ProxyServer proxy = Proxies.start(cluster, wire.address());
        ZooKeeper zk = Proxies.connect(proxy.connectString(), event -> {})) {
      assertThat(lengthsOfWrites(zk)).hasSize(1);
    }
  }

  @Test
  void withoutPaddingEachWriteShowsItsSize() throws Exception {
    EnclaveTls tls = Proxies.tls(cluster).padWrites(0).build();
    try (ZooKeeper zk = tls.connect(wire.address(), 30_000, null)) {
      assertThat(lengthsOfWrites(zk)).hasSize(9);
    }
  }

  @Test
  void paddingMakesNoRequestTooLong() throws Exception {
    try (ProxyServer proxy = Proxies.start(cluster, cluster.connectString());
        ZooKeeper zk = Proxies.connect(proxy.connectString(), event -> {})) {
      String root = TestClusters.subtree(zk);
      assertThat(zk.setData(root, new byte[1_040_000], -1).getDataLength()).isEqualTo(1_040_000);
      List<Op> many = new ArrayList<>();
      for (int i = 0; i < 2000; i++) {
        many.add(Op.setData(root, new byte[1], -1));
      }
      assertThat(zk.multi(many)).hasSize(2000);
    }
  }

  /** Creates, sets and multis of 1, 100 and 1,000 bytes, under names of different lengths. */
  private List<Long> lengthsOfWrites(ZooKeeper zk) throws Exception {
    String root = TestClusters.subtree(zk);
    List<Long> lengths = new ArrayList<>();
    for (int size : new int[] {1, 100, 1000}) {
      String path = root + "/n" + size;
      byte[] value = new byte[size];
      Arrays.fill(value, (byte) 7);
      lengths.add(lengthOf(() -> zk.create(path, value, OPEN_ACL_UNSAFE, PERSISTENT)));
      lengths.add(lengthOf(() -> zk.setData(path, value, -1)));
      lengths.add(lengthOf(() -> zk.multi(List.of(Op.setData(path, value, -1)))));
      assertThat(zk.getData(path, false, null)).isEqualTo(value);
      assertThat(zk.exists(path, false).getDataLength()).as("as stored").isEqualTo(size);
    }
    return lengths.stream().distinct().toList();
  }

  private long lengthOf(Callable<?> write) throws Exception {
    long before = wire.sent();
    write.call();
    return wire.sent() - before;
  }
}

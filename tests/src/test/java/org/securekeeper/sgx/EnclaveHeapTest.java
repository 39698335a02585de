package org.securekeeper.sgx;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;

/** An enclave's heap is bounded, unlike the software backend's. */
@OnSimulator
class EnclaveHeapTest {
  /** Stock's largest frame, less the header, the lengths, the version and a two-letter path. */
  private static final int LARGEST_VALUE = 0xfffff - 8 - 12 - 2;

  @Test
  void holdsTheLargestValueThatStockAccepts() throws Exception {
    byte[] value = new byte[LARGEST_VALUE];
    new Random(1).nextBytes(value);
    try (ZooKeeper stock = roomyClient(TestClusters.sharedStock());
        ZooKeeper ours = roomyClient(TestClusters.shared())) {
      for (ZooKeeper client : List.of(stock, ours)) {
        client.create("/L", null, OPEN_ACL_UNSAFE, PERSISTENT);
        client.setData("/L", value, -1);
        assertThat(client.getData("/L", false, null)).isEqualTo(value);
      }
      ours.delete("/L", -1);
      assertThatThrownBy(() -> stock.setData("/L", new byte[LARGEST_VALUE + 1], -1))
          .isInstanceOf(KeeperException.ConnectionLossException.class);
    }
  }

  @Test
  void holdsAListingOfSixtyThousandChildren() throws Exception {
    List<String> names = IntStream.range(0, 60_000).mapToObj("child-%05d"::formatted).toList();
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("listing"));
        ZooKeeper client = cluster.connect()) {
      client.create("/many", null, OPEN_ACL_UNSAFE, PERSISTENT);
      for (int from = 0; from < names.size(); from += 1000) {
        client.multi(
            names.subList(from, from + 1000).stream()
                .map(name -> Op.create("/many/" + name, null, OPEN_ACL_UNSAFE, PERSISTENT))
                .toList());
      }
      assertThat(client.getChildren("/many", false).stream().sorted().toList()).isEqualTo(names);
    }
  }

  /** A reply is longer than the request that stored its value. */
  private static ZooKeeper roomyClient(Cluster cluster) throws Exception {
    ZKClientConfig config = cluster.client().config();
    config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, String.valueOf(4 << 20));
    return ClientAccess.connect(cluster.connectString(), config, Duration.ofSeconds(30), e -> {});
  }
}

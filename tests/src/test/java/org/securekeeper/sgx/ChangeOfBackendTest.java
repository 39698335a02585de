package org.securekeeper.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;

@OnSimulator
class ChangeOfBackendTest {
  @Test
  void eachBackendReadsWhatTheOtherWroteUnderTheSameOwner() throws Exception {
    ClusterOptions options = TestClusters.options("change-of-backend");
    try (LocalCluster cluster = LocalCluster.start(options.backend(Backend.SOFTWARE));
        ZooKeeper client = cluster.connect()) {
      client.create("/café", "one".getBytes(UTF_8), OPEN_ACL_UNSAFE, PERSISTENT);
      client.create("/café/n-", "two".getBytes(UTF_8), OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
    }
    try (LocalCluster cluster = LocalCluster.start(options.backend(Backend.SGX_SIM));
        ZooKeeper client = cluster.connect()) {
      assertThat(cluster.replica(1).ask("mntr")).contains("backend_sgx_sim\t1");
      assertThat(client.getData("/café", false, null)).asString(UTF_8).isEqualTo("one");
      assertThat(client.getData("/café/n-0000000000", false, null))
          .asString(UTF_8)
          .isEqualTo("two");
      client.create("/café/n-", "three".getBytes(UTF_8), OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
    }
    try (LocalCluster cluster = LocalCluster.start(options.backend(Backend.SOFTWARE));
        ZooKeeper client = cluster.connect()) {
      assertThat(client.getData("/café/n-0000000001", false, null))
          .asString(UTF_8)
          .isEqualTo("three");
    }
  }
}

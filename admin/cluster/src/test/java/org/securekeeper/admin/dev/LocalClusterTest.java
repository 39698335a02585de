package org.securekeeper.admin.dev;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs on this artifact's own class path, as in an application's tests. */
class LocalClusterTest {
  @Test
  void servesAStockClient(@TempDir Path dir) throws Exception {
    try (LocalCluster cluster = LocalCluster.start(ClusterOptions.in(dir).quickStart());
        ZooKeeper client = cluster.connect()) {
      client.create("/a", new byte[] {7}, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
      assertThat(client.getData("/a", false, null)).containsExactly(7);
      assertThat(cluster.replica(1).log()).content().contains(" INFO  [").doesNotContain("DEBUG");
      assertThat(RunningCluster.in(dir))
          .map(RunningCluster::connectString)
          .hasValue(cluster.connectString());
    }
    assertThat(RunningCluster.in(dir)).isEmpty();
  }
}

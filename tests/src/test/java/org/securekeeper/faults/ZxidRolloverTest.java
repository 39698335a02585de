package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;

/** A term has 2^32 zxids. The thread that takes the last one stops the leader, in mid-batch. */
@Tag("long")
class ZxidRolloverTest {
  @Test
  void aLeaderThatRunsOutOfZxidsMakesWayForTheNext() throws Exception {
    String nearTheEnd = "-Dzookeeper.testingonly.initialZxid=" + (0xffff_ffffL - 200);
    // That setting leaves a gap in each term's zxids, which a ledger would not follow.
    var options = TestClusters.options("rollover").ledger(false).replicas(3).jvmFlags(nearTheEnd);
    try (LocalCluster cluster = LocalCluster.start(options);
        ZooKeeper client = cluster.connect()) {
      long first = ZxidUtils.getEpochFromZxid(client.setData("/", null, -1).getMzxid());
      int version = 0;
      for (int i = 0; i < 500; i++) {
        int next =
            await()
                .atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .ignoreException(KeeperException.ConnectionLossException.class)
                .until(() -> client.setData("/", null, -1).getVersion(), it -> true);
        assertThat(next).isGreaterThan(version);
        version = next;
      }
      assertThat(ZxidUtils.getEpochFromZxid(client.exists("/", false).getMzxid()))
          .isGreaterThanOrEqualTo(first + 2);
    }
  }
}

package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** In the owner's package, so that it can give the service a clock. */
class ClockAheadTest {
  @Test
  void aBundleFromTheFutureFailsTheCheckAndIsReplacedByItself() throws Exception {
    int port = FreePorts.next();
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    ClusterOptions options =
        TestClusters.options("clock").set("securekeeper.attestationService", "127.0.0.1:" + port);
    try (LocalCluster cluster = LocalCluster.open(options)) {
      cluster.stopAttestationService();
      OwnerFolder folder = OwnerFolder.open(cluster.ownerDir());
      try (var unused = AttestationService.start(folder, address)) {
        cluster.startAll();
      }

      Clock ahead = Clock.offset(Clock.systemUTC(), Duration.ofDays(3));
      try (var unused = AttestationService.start(folder, address, ahead)) {
        eventually()
            .until(() -> folder.sightings().of("replica-1").holding().isAheadOf(Instant.now()));
        assertThatThrownBy(() -> cluster.client().openTls(cluster.replica(1).port()).close())
            .isInstanceOf(IOException.class);
        assertThat(ClusterStatus.of(folder).concerns())
            .anyMatch(it -> it.contains("in the future"));
      }

      try (var unused = AttestationService.start(folder, address)) {
        eventually().untilAsserted(() -> assertThat(ClusterStatus.of(folder).concerns()).isEmpty());
        try (ZooKeeper client = cluster.connect()) {
          Nodes.create(client, "/again", "");
        }
      }
    }
  }

  private static ConditionFactory eventually() {
    return Awaitility.await().pollInterval(Duration.ofMillis(50)).atMost(Duration.ofSeconds(60));
  }
}

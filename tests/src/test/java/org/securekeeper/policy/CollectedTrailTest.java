package org.securekeeper.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.Pem;

/** The trails of three replicas, as the attestation service collects them. */
class CollectedTrailTest {
  private final List<String> expected = new ArrayList<>();

  @Test
  void allArriveInOrderOfTimeWhateverHappensToAReplicasFiles() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("collected").replicas(3))) {
      PolicyCluster host = new PolicyCluster(cluster);
      host.apply(PolicyCluster.ADMIN + "audit: [/secrets]");
      ClientAccess client = cluster.client();
      Replica third = cluster.replica(3);
      Path trail = third.dataDir().resolve("trail");
      try (ZooKeeper one = cluster.connect(cluster.replica(1));
          ZooKeeper three = cluster.connect(third)) {
        for (int i = 0; i < 3; i++) {
          read(three, 3, client);
          read(one, 1, client);
        }
        assertThat(lines(host.owner("audit").succeeded())).isEqualTo(expected);
        assertThat(host.owner("audit", "--from", third.dir()).failed().err())
            .contains("2 of [replica-1, replica-2] are missing");
        assertThat(
                lines(
                    host.owner(
                            "audit",
                            "--from",
                            third.dir(),
                            cluster.replica(2).dir(),
                            cluster.replica(1).dir())
                        .succeeded()))
            .isEqualTo(expected);

        cluster.stopAttestationService();
        read(three, 3, client);
        Files.delete(trail.resolve("0000000000000000.trail"));
        read(three, 3, client);
        cluster.startAttestationService();
        assertThat(lines(host.owner("audit").succeeded())).isEqualTo(expected);
      }

      Instant whole = Instant.now();
      host.owner("audit").succeeded();
      third.kill();
      PathUtils.deleteDirectory(trail);
      assertThat(lines(host.owner("audit", "--until", whole).succeeded())).isEqualTo(expected);
      assertThat(host.owner("audit").failed().err()).contains("replica-3 has arrived only up to");
      Path label = cluster.ownerDir().resolve("trail/replica-3/replica.name");
      Files.setLastModifiedTime(label, FileTime.from(whole.minusSeconds(61)));
      assertThat(host.owner("status", "--json").out()).contains("The audit trail of replica-3");

      third.start();
      third.awaitServing();
      try (ZooKeeper three = cluster.connect(third)) {
        read(three, 3, cluster.client());
      }
      assertThat(lines(host.owner("audit").succeeded())).isEqualTo(expected);
    }
  }

  private void read(ZooKeeper session, int replica, ClientAccess client) throws Exception {
    String path = "/secrets/" + expected.size();
    // Records of one millisecond have no order.
    for (long now = System.currentTimeMillis(); System.currentTimeMillis() == now; ) {
      Thread.onSpinWait();
    }
    session.exists(path, false);
    expected.add(
        "replica-%d  %x  dev  failed  exists  %s  NONODE"
            .formatted(
                replica,
                Pem.certificates(client.dir().resolve("cert.pem")).get(0).getSerialNumber(),
                path));
  }

  private static List<String> lines(Outcome audit) {
    return audit.out().lines().map(line -> line.split("  ", 2)[1]).toList();
  }
}

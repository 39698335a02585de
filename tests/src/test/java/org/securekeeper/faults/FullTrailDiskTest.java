package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

class FullTrailDiskTest {
  @Test
  void aReplicaServesNobodyUntilItHasWrittenEveryRecord() throws Exception {
    try (SmallDisk disk = new SmallDisk()) {
      Path trail = disk.newFolder("trail");
      try (LocalCluster cluster =
              LocalCluster.start(
                  TestClusters.options("full-trail")
                      .set("securekeeper.trailDir", trail.toString()));
          ZooKeeper client = cluster.connect()) {
        Replica replica = cluster.replica(1);
        Path policy = Files.writeString(cluster.dir().resolve("policy.yaml"), "audit: [/]");
        Cli.run("policy", "apply", policy, "--owner", cluster.ownerDir()).succeeded();
        disk.crowd();
        disk.fill();

        int answered = readUntilCutOff(client);
        assertThat(replica.ask("srvr")).contains("cannot write the audit trail", "No space left");

        disk.makeRoom();
        await().atMost(Duration.ofSeconds(60)).until(replica::serves);
        String lines =
            Cli.run("audit", "--from", trail, "--owner", cluster.ownerDir()).succeeded().out();
        assertThat(lines.lines()).hasSizeGreaterThanOrEqualTo(answered).isNotEmpty();
      }
    }
  }

  private static int readUntilCutOff(ZooKeeper client) throws Exception {
    int answered = 0;
    try {
      for (; answered < 100_000; answered++) {
        client.getData("/", false, null);
      }
    } catch (KeeperException.ConnectionLossException e) {
      return answered;
    }
    throw new AssertionError("The replica serves on without its trail");
  }
}

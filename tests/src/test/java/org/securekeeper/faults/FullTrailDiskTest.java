package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.owner.Sessions;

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

  @Test
  void oneClientCannotFillItOrReadUnrecorded() throws Exception {
    try (SmallDisk disk = new SmallDisk()) {
      Path trail = disk.newFolder("trail");
      try (LocalCluster cluster =
              LocalCluster.start(
                  TestClusters.options("flooded-trail")
                      .set("securekeeper.trailDir", trail.toString()));
          ZooKeeper modest = cluster.connect()) {
        ClientAccess flood = cluster.newClient("flood");
        Path policy = Files.writeString(cluster.dir().resolve("policy.yaml"), "audit: [/]");
        Cli.run("policy", "apply", policy, "--owner", cluster.ownerDir()).succeeded();
        disk.crowd();

        int answered = 0;
        try (ZooKeeper client = flood.connect(cluster.connectString())) {
          for (; answered < 1000; answered++) {
            client.exists("/" + "x".repeat(10_000), false);
          }
        } catch (KeeperException.ConnectionLossException e) {
          assertThat(answered).isPositive();
        }
        assertThat(Sessions.possible(flood, cluster.replica(1).port())).isFalse();
        assertThat(modest.exists("/", false)).isNotNull();
        assertThat(
                Cli.run("audit", "--client", "flood", "--owner", cluster.ownerDir())
                    .succeeded()
                    .out()
                    .lines())
            .hasSizeBetween(answered, answered + 1);
        assertThat(Files.readString(cluster.replica(1).log()))
            .contains("its share of the audit trail's disk")
            .doesNotContain("cannot write the audit trail");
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

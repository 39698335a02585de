package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

/** Both are unchanged, and may write only subtrees whose parents nobody has made for them. */
@Tag("third-party")
class HadoopAndBookKeeperTest {
  private static final String POLICY =
      "clients: {dev: {write: [/apps/hadoop, /security/tokens, /storage/ledgers]}}";

  @Test
  void bothOutliveTheLeaderAndAPowerCut() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("hadoop").replicas(3))) {
      Path policy = Files.writeString(cluster.dir().resolve("policy.yaml"), POLICY);
      Cli.run("policy", "apply", policy, "--owner", cluster.ownerDir()).succeeded();
      String uri =
          "zk+hierarchical://" + cluster.connectString().replace(',', ';') + "/storage/ledgers";
      try (Child hadoop = start(cluster, "hadoop", "HadoopUser.java", cluster.connectString());
          Child writer = start(cluster, "bookkeeper", "BookKeeperUser.java", uri)) {
        writer.awaitOutput("formatted");
        try (Child bookie = startBookie(cluster, uri)) {
          play("first", "[marked-first]", hadoop, writer);

          Replica leader = cluster.leader().orElseThrow();
          leader.kill();
          play("kill", "[marked-first, marked-kill]", hadoop, writer);
          leader.start();
          leader.awaitServing();

          cluster.replicas().forEach(Replica::kill);
          cluster.startAll();
          play("cut", "[marked-first, marked-kill, marked-cut]", hadoop, writer);
          assertThat(bookie.process().isAlive()).isTrue();
        }
      }
      assertThat(
              HostFiles.wordsHeld(
                  cluster, List.of("marked-", "ActiveBreadCrumb", "ZKDTSMRoot", "INSTANCEID")))
          .isEmpty();
    }
  }

  private static void play(String round, String kept, Child... programs) throws Exception {
    for (Child program : programs) {
      program.process().getOutputStream().write((round + "\n").getBytes(UTF_8));
      program.process().getOutputStream().flush();
    }
    for (Child program : programs) {
      program.awaitOutput(round + ": " + kept);
    }
  }

  private static Child start(LocalCluster cluster, String name, String source, String argument)
      throws IOException {
    return Child.start(
        Jvm.onThirdParty(name)
            .asClientOf(cluster)
            .run(Jvm.thirdParty(name).resolve(source), argument));
  }

  private static Child startBookie(LocalCluster cluster, String uri) throws IOException {
    Path dir = TestClusters.newFolder("bookie");
    String settings =
        """
        metadataServiceUri=%s
        bookiePort=%d
        advertisedAddress=127.0.0.1
        listeningInterface=lo
        allowLoopback=true
        journalDirectories=%s
        ledgerDirectories=%s
        diskUsageThreshold=0.999
        diskUsageWarnThreshold=0.99
        """
            .formatted(uri, FreePorts.next(), dir.resolve("journal"), dir.resolve("ledgers"));
    Path file = Files.writeString(dir.resolve("bookie.conf"), settings);
    return Child.start(
        Jvm.onThirdParty("bookkeeper")
            .asClientOf(cluster)
            .run("-Xmx512m", "org.apache.bookkeeper.server.Main", "--conf", file));
  }
}

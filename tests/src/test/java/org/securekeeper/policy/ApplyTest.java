package org.securekeeper.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.securekeeper.policy.PolicyCluster.ADMIN;
import static org.securekeeper.policy.PolicyCluster.createNodes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.TestClusters;

/** What applying a policy does to the owner's folder and to the keys. */
@Timeout(180)
class ApplyTest {
  private static final String READS = ADMIN + "  billing: {read: /vault}\n";

  @Test
  void showsWhatChangesAndChangesNothingOnAMistake() throws Exception {
    // No replica runs, so a command that waited for one would fail.
    try (PolicyCluster host =
        new PolicyCluster(LocalCluster.open(TestClusters.options("policy-cli")))) {
      host.cluster().newClient("billing");
      assertThat(host.owner("policy", "show").succeeded().out()).contains("No access policy");
      assertThat(
              host.owner("policy", "apply", host.file(READS), "--skip", "replica-1")
                  .succeeded()
                  .out())
          .contains("- every trusted client: write /", "+ billing: read /vault", "a new key epoch");
      Path state = host.cluster().ownerDir().resolve("owner.json");
      byte[] before = Files.readAllBytes(state);

      assertThat(host.owner("policy", "apply", host.file(ADMIN + "  biling: {}")).failed().err())
          .contains("policy.yaml, line 3: unknown client 'biling'");
      assertThat(host.owner("policy", "apply", host.file("pad: {/: 16}")).failed().err())
          .contains("--open-to-all");
      assertThat(host.owner("policy", "apply", host.file(ADMIN), "--dry-run").succeeded().out())
          .contains("- billing: read /vault");
      Path shown = host.file(host.owner("policy", "show").succeeded().out());
      assertThat(host.owner("policy", "apply", shown, "--skip", "replica-1").succeeded().out())
          .doesNotContain("+ ", "- ", "new key epoch");
      assertThat(state).hasBinaryContent(before);

      assertThat(
              host.owner("policy", "explain", "--name", "billing", "/vault/key").succeeded().out())
          .contains("decision: read", "read /vault");
      assertThat(
              host.owner(
                      "policy",
                      "explain",
                      "--name",
                      "billing",
                      "/vault",
                      "--policy",
                      host.file(ADMIN))
                  .out())
          .contains("decision: denied");
      assertThat(host.owner("policy", "explain", "--name", "nobody", "/").failed().err())
          .contains("No client is called 'nobody'");
    }
  }

  @Test
  void noEarlierSealedFileOpensAValueWrittenAfterTheRightWasLost() throws Exception {
    // With the ledger on, no replica starts again while the owner is away.
    try (PolicyCluster host =
        new PolicyCluster(
            LocalCluster.start(TestClusters.options("policy-replay").ledger(false)))) {
      LocalCluster cluster = host.cluster();
      Replica replica = cluster.replica(1);
      ClientAccess billing = cluster.newClient("billing");
      List<Path> kept = new ArrayList<>();
      try (ZooKeeper admin = cluster.connect()) {
        createNodes(admin, "/vault", "/vault/old");
        kept.add(keepSealedFile(replica));
        host.apply(ADMIN);
        assertThat(host.writeEpoch()).isEqualTo(2);
        host.apply(READS);
        assertThat(host.writeEpoch()).isEqualTo(2);
        kept.add(keepSealedFile(replica));
        host.apply(ADMIN);
        createNodes(admin, "/vault/new");
      }

      cluster.stopAttestationService();
      for (Path old : kept) {
        replica.stop();
        Files.copy(old, sealedFile(replica), REPLACE_EXISTING);
        cluster.startAll();
        try (ZooKeeper zk = billing.connect(replica.address())) {
          // The replay works, and gives back what that bundle granted.
          assertThat(zk.getData("/vault/old", false, null)).asString(UTF_8).isEqualTo("/vault/old");
          assertThrows(
              KeeperException.ConnectionLossException.class,
              () -> zk.getData("/vault/new", false, null));
        }
      }
    }
  }

  private static Path keepSealedFile(Replica replica) throws IOException {
    Path copy = Files.createTempFile(replica.dir(), "kept", "");
    return Files.copy(sealedFile(replica), copy, REPLACE_EXISTING);
  }

  private static Path sealedFile(Replica replica) throws IOException {
    try (Stream<Path> files = Files.list(replica.stateDir())) {
      return files.filter(file -> file.toString().endsWith(".sealed")).findFirst().orElseThrow();
    }
  }
}

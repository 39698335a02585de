package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.time.Duration;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.promises.UpgradeLoad;

/** The owner loses its folder, and goes on from a copy that nobody has kept current. */
class LostFolderTest {
  @Test
  void theStandbyTakesOverUnderLoadAfterAWholeRestartAndARevocation() throws Exception {
    try (LocalCluster cluster = LocalCluster.open(TestClusters.options("standby").replicas(3))) {
      Owner owner = new Owner(cluster.ownerDir());
      Owner standby = new Owner(cluster.dir().resolve("standby"));
      ClientAccess thief = cluster.newClient("thief");
      owner.run("standby copy --out", standby.dir).succeeded();
      for (Replica replica : cluster.replicas()) {
        Files.writeString(
            replica.config(),
            Files.readString(replica.config())
                .replaceFirst("(?m)^.*attestationService.*$", "$0,127.0.0.1:" + standby.port));
      }
      AttestationService second = standby.serve();
      try {
        cluster.startAll();
        cluster.stopAll();
        cluster.startAll();
        assertThat(Sessions.possible(thief, cluster.replica(1).port())).isTrue();
        Owner.await().untilAsserted(() -> owner.run("status --check").succeeded());
        assertThat(owner.run("status").out()).containsOnlyOnce(" leader ").contains(" follower ");

        second.close();
        Owner.await()
            .untilAsserted(
                () ->
                    assertThat(owner.run("status --check").failed().out())
                        .contains(":" + standby.port, "may fall behind"));
        second = standby.serve();

        try (UpgradeLoad load = new UpgradeLoad(cluster.client(), cluster.connectString())) {
          Owner.await().untilAsserted(() -> owner.run("status --check").succeeded());
          owner.run("client revoke --name thief").succeeded();
          cluster.stopAttestationService();

          standby.run("standby promote").succeeded();

          standby.run("keys rotate").succeeded();
          assertThat(load.failuresAfterMoreCalls()).isEmpty();
          for (Replica replica : cluster.replicas()) {
            assertThat(Sessions.possible(thief, replica.port())).isFalse();
          }

          cluster.startAttestationService();
          Owner.await().until(() -> owner.status().get("standby").getAsBoolean());
          assertThat(load.failuresAfterMoreCalls()).isEmpty();
        }
        cluster.replicas().forEach(Replica::kill);
        Owner.await()
            .atMost(Duration.ofSeconds(8))
            .untilAsserted(
                () ->
                    assertThat(standby.run("status --check").failed().out())
                        .contains("No replica reports"));
      } finally {
        second.close();
      }
    }
  }

  @Test
  void aCopyFromBeforeThreeRotationsReadsEveryValueAgain() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("old-copy"))) {
      Owner owner = new Owner(cluster.ownerDir());
      byte[] copy = Files.readAllBytes(owner.file());
      try (ZooKeeper client = cluster.connect()) {
        for (int i = 0; i < 3; i++) {
          owner.run("keys rotate").succeeded();
          Nodes.create(client, "/n" + i, "value " + i);
        }
      }

      // With the sealed file gone too, only the restored folder can give the keys again.
      cluster.stopAll();
      restore(cluster, owner, copy);
      Files.delete(BareReplica.sealedFile(cluster.replica(1).stateDir()));
      cluster.startAll();

      try (ZooKeeper client = cluster.connect()) {
        for (int i = 0; i < 3; i++) {
          assertThat(Nodes.read(client, "/n" + i)).isEqualTo("value " + i);
        }
      }
    }
  }

  @Test
  @Tag("long")
  void anOverruleLeavesAGenerationEvenIfNoDepositOpens() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("overrule"))) {
      Owner owner = new Owner(cluster.ownerDir());
      byte[] copy = Files.readAllBytes(owner.file());
      owner.run("keys replace server-ca").succeeded();
      cluster.stopAll();
      cluster.startAll();
      try (ZooKeeper client = cluster.connect()) {
        Nodes.create(client, "/kept", "plum");
      }
      restore(cluster, owner, copy);
      Owner.await().until(() -> owner.run("history check").exit() == 1);

      assertThat(owner.run("history overrule --yes").succeeded().out())
          .contains("takes the tree as it stands");

      Owner.await().untilAsserted(() -> owner.run("status --check").succeeded());
      assertThat(owner.run("status").out()).containsPattern("Ledger: +on");
      try (ZooKeeper client = cluster.connect()) {
        assertThat(Nodes.read(client, "/kept")).isEqualTo("plum");
        Nodes.write(client, "/kept", "pear");
      }
    }
  }

  /** As on a new machine, with nothing but the copy of owner.json. */
  private static void restore(LocalCluster cluster, Owner owner, byte[] copy) throws Exception {
    cluster.stopAttestationService();
    Files.move(owner.dir, cluster.dir().resolve("lost"));
    Files.write(Files.createDirectory(owner.dir).resolve("owner.json"), copy);
    cluster.startAttestationService();
  }
}

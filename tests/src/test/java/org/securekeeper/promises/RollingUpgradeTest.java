package org.securekeeper.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.promises.TwoReleases.Build.OURS;
import static org.securekeeper.promises.TwoReleases.Build.RELEASED;
import static org.securekeeper.promises.TwoReleases.eventually;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.promises.TwoReleases.Build;

/** The last release and this build in one cluster, under either one's owner. */
@Tag("long")
class RollingUpgradeTest {
  private static final String ADVICE = "upgrade SecureKeeper on this replica";

  private final List<String> written = new ArrayList<>();

  @Test
  void aClusterServesAtEveryStepOfAnUpgrade() throws Exception {
    try (TwoReleases cluster = new TwoReleases(3, false)) {
      cluster.runService(RELEASED);
      cluster.runReplica(1, RELEASED);
      cluster.runReplica(2, RELEASED);
      cluster.awaitMode(2, "leader");
      cluster.runReplica(3, RELEASED);
      assertServes(cluster);
      try (ZooKeeper steady = cluster.client.connect(cluster.layout.connectString())) {
        Nodes.create(steady, "/steady", "", CreateMode.EPHEMERAL);

        cluster.runReplica(3, OURS);
        assertServes(cluster);
        assertThat(cluster.log(3)).contains("The owner speaks protocol 1 with bundle format 1,");
        cluster.owner(RELEASED, "keys rotate").succeeded();
        assertServes(cluster);

        cluster.runService(OURS);
        cluster.owner(OURS, "keys rotate").succeeded();
        assertServes(cluster);
        assertThat(cluster.log(3)).contains("The owner speaks protocol 1 to 2");

        cluster.runReplica(2, OURS);
        assertServes(cluster);
        if (cluster.layout.replica(1).ask("srvr").contains("leader")) {
          cluster.runReplica(1, RELEASED);
          assertServes(cluster);
        }
        // Neither side has ever taken the other's versions for a key epoch.
        assertThat(cluster.log(1) + cluster.log(3)).doesNotContain("has no epochs");

        cluster.owner(OURS, "trust set --min-tls 1.3").succeeded();
        eventually().untilAsserted(() -> assertThat(cluster.log(1)).contains(ADVICE));
        assertThat(cluster.owner(OURS, "status").out()).contains("zk1", ADVICE);

        cluster.runReplica(1, OURS);
        assertServes(cluster);
        cluster.owner(OURS, "keys rotate").succeeded();
        assertThat(cluster.owner(OURS, "status").succeeded().out()).doesNotContain(ADVICE);
        eventually().until(() -> steady.exists("/steady", false) != null);
      }
    }
  }

  @Test
  void anUpgradeUnderLoadCostsOnlyLostConnectionsAndEndsOnHybridBundles() throws Exception {
    try (TwoReleases cluster = new TwoReleases(3, false)) {
      cluster.runService(RELEASED);
      for (int id = 1; id <= 3; id++) {
        cluster.runReplica(id, RELEASED);
      }
      assertServes(cluster);
      try (UpgradeLoad load = new UpgradeLoad(cluster.client, cluster.layout.connectString())) {
        cluster.runService(OURS);
        assertThat(load.failuresAfterMoreCalls()).isEmpty();
        assertThat(cluster.owner(OURS, "status").out()).contains("under X25519 alone");
        for (int id = 1; id <= 3; id++) {
          cluster.runReplica(id, OURS);
          assertServes(cluster);
          // A restart costs a client of stock the call that it has under way, and no session.
          assertThat(load.failuresAfterMoreCalls()).isSubsetOf(Code.CONNECTIONLOSS);
        }
        cluster.owner(OURS, "trust set --key-exchange hybrid").succeeded();
        cluster.owner(OURS, "keys rotate").succeeded();
        assertThat(load.failuresAfterMoreCalls()).isEmpty();
      }
      assertThat(cluster.owner(OURS, "status").succeeded().out())
          .contains("hybrid only")
          .doesNotContain("X25519 alone", "behind");
      cluster.runReplica(1, RELEASED);
      eventually()
          .untilAsserted(() -> assertThat(cluster.log(1)).contains("requires a hybrid", ADVICE));
    }
  }

  @Test
  void anOfflineOwnerWhoRequiresHybridTellsAReplicaWithAnOldEnrolment() throws Exception {
    try (TwoReleases cluster = new TwoReleases(1, true)) {
      Path request = cluster.layout.replica(1).stateDir().resolve("request");
      Object[] files = {request, "--out", request.resolveSibling("answer")};
      cluster.owner(OURS, "trust set --key-exchange hybrid").succeeded();
      cluster.runReplica(1, OURS);
      eventually().until(() -> Files.exists(request));
      long first = Files.size(request);
      assertThat(cluster.owner(OURS, "provision --request", files).failed().err())
          .contains("requires a hybrid", "named 'answer'");
      eventually().until(() -> Files.size(request) > first + 1216);
      cluster.owner(OURS, "provision --request", files).succeeded();
      assertServes(cluster);
    }
  }

  @ParameterizedTest
  @CsvSource({"OURS, RELEASED", "RELEASED, OURS"})
  void eitherOwnerAnswersTheOthersRequestFile(Build replica, Build owner) throws Exception {
    try (TwoReleases cluster = new TwoReleases(1, true)) {
      Path state = cluster.layout.replica(1).stateDir();
      cluster.runReplica(1, replica);
      eventually().until(() -> Files.exists(state.resolve("request")));
      cluster
          .owner(
              owner,
              "provision --request",
              state.resolve("request"),
              "--out",
              state.resolve("answer"))
          .succeeded();
      assertServes(cluster);
    }
  }

  /** Each replica makes a sequential node, and reads all that any replica has made so far. */
  private void assertServes(TwoReleases cluster) throws Exception {
    for (Replica replica : cluster.layout.replicas()) {
      cluster.awaitMode(replica.id(), "");
    }
    for (Replica replica : cluster.layout.replicas()) {
      try (ZooKeeper client = cluster.client.connect(replica.address())) {
        written.add(
            Nodes.create(
                client, "/n-", "value " + written.size(), CreateMode.PERSISTENT_SEQUENTIAL));
        for (int i = 0; i < written.size(); i++) {
          assertThat(Nodes.read(client, written.get(i))).isEqualTo("value " + i);
        }
      }
    }
  }
}

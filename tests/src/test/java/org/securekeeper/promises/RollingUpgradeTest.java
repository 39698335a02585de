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
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Nodes;

/** The last release and this build in one cluster, with the ledger on. */
@Tag("long")
class RollingUpgradeTest {
  private static final String ADVICE = "upgrade SecureKeeper on this replica";

  private final List<String> written = new ArrayList<>();

  @Test
  void anUpgradeUnderLoadCostsOnlyLostConnections() throws Exception {
    try (TwoReleases cluster = new TwoReleases(3, false)) {
      cluster.runService(RELEASED);
      for (int id = 1; id <= 3; id++) {
        cluster.runReplica(id, RELEASED);
      }
      assertServes(cluster);
      try (UpgradeLoad load = new UpgradeLoad(cluster.client, cluster.layout.connectString())) {
        cluster.runService(OURS);
        assertThat(load.failuresAfterMoreCalls()).isEmpty();
        eventually().untilAsserted(() -> assertThat(cluster.log(1)).contains(ADVICE));
        assertThat(cluster.owner(OURS, "status").out()).contains("zk1", ADVICE);
        for (int id = 1; id <= 3; id++) {
          cluster.runReplica(id, OURS);
          assertServes(cluster);
          // A restart costs a client of stock the call that it has under way, and no session.
          assertThat(load.failuresAfterMoreCalls()).isSubsetOf(Code.CONNECTIONLOSS);
          if (id == 1) {
            // A change that only the new replica gets must not shut out the old ones.
            assertThat(cluster.owner(OURS, "keys rotate --timeout 8s").failed().err())
                .contains(ADVICE);
            assertServes(cluster);
            assertThat(load.failuresAfterMoreCalls()).isEmpty();
          }
        }
        cluster.owner(OURS, "keys rotate").succeeded();
        assertThat(load.failuresAfterMoreCalls()).isEmpty();
      }
      assertThat(cluster.owner(OURS, "status").succeeded().out()).doesNotContain(ADVICE, "behind");
    }
  }

  @Test
  void aNewReplicaSaysThatItsOldOwnerMustUpgrade() throws Exception {
    try (TwoReleases cluster = new TwoReleases(1, false)) {
      cluster.runService(RELEASED);
      cluster.runReplica(1, OURS);
      eventually()
          .untilAsserted(
              () ->
                  assertThat(cluster.log(1))
                      .contains("upgrade SecureKeeper on the owner's machine"));
    }
  }

  @Test
  void anOldReplicasRequestFileIsRefusedWithTheSameAdvice() throws Exception {
    try (TwoReleases cluster = new TwoReleases(1, true)) {
      Path request = cluster.layout.replica(1).stateDir().resolve("request");
      cluster.runReplica(1, RELEASED);
      eventually().until(() -> Files.exists(request));
      Object[] files = {request, "--out", request.resolveSibling("answer")};
      assertThat(cluster.owner(OURS, "provision --request", files).failed().err()).contains(ADVICE);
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

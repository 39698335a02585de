package org.securekeeper.promises;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.promises.TwoReleases.Build.OURS;
import static org.securekeeper.promises.TwoReleases.Build.RELEASED;
import static org.securekeeper.promises.TwoReleases.eventually;

import java.io.IOException;
import java.io.UncheckedIOException;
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
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.admin.dev.StockCluster.Transport;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The last release's cluster, upgraded under load by the steps of docs/keys.md. */
@Tag("long")
class RollingUpgradeTest {
  private static final String ADVICE = "upgrade SecureKeeper on this replica";

  private final List<String> written = new ArrayList<>();

  @Test
  void anUpgradeCostsWhatARestartCostsOnStock() throws Exception {
    List<Code> onStock = failuresOfARollingRestartOnStock();
    List<Code> onOurs = new ArrayList<>();
    try (TwoReleases cluster = new TwoReleases(3, false)) {
      cluster.runService(RELEASED);
      for (int id = 1; id <= 3; id++) {
        cluster.runReplica(id, RELEASED);
      }
      assertServes(cluster);
      String old = cluster.measurement(RELEASED);
      try (UpgradeLoad load = new UpgradeLoad(cluster.client, cluster.layout.connectString())) {
        cluster.runService(OURS);
        cluster.owner(OURS, "trust add --this-build software").succeeded();
        eventually().until(() -> cluster.owner(OURS, "status").out().contains(ADVICE));
        assertThat(load.failuresAfterMoreCalls()).isEmpty();

        for (Replica replica : leaderLast(cluster.layout.replicas())) {
          cluster.runReplica(replica.id(), OURS);
          assertServes(cluster);
          onOurs.addAll(load.failuresAfterMoreCalls());
        }

        cluster.owner(OURS, "trust remove --measurement", old).succeeded();
        assertThat(load.failuresAfterMoreCalls()).isEmpty();
      }
      assertServes(cluster);
      assertThat(cluster.owner(OURS, "status").succeeded().out()).doesNotContain(ADVICE);
      assertThat(ClusterStatus.of(OwnerFolder.open(cluster.owner)).ledger().generation()).isOne();
    }
    System.out.printf("Failed calls: %d on stock, %d on ours%n", onStock.size(), onOurs.size());
    assertThat(onStock).containsOnly(Code.CONNECTIONLOSS);
    assertThat(onOurs).containsOnly(Code.CONNECTIONLOSS);
  }

  @Test
  void anOwnerWhoNeverChoseGetsTheLedgerWithTheLastReplica() throws Exception {
    try (TwoReleases cluster = TwoReleases.withNoWordOnTheLedger(3)) {
      cluster.runService(RELEASED);
      for (int id = 1; id <= 3; id++) {
        cluster.runReplica(id, RELEASED);
      }
      assertServes(cluster);
      try (UpgradeLoad load = new UpgradeLoad(cluster.client, cluster.layout.connectString())) {
        cluster.runService(OURS);
        cluster.owner(OURS, "trust add --this-build software").succeeded();
        for (Replica replica : leaderLast(cluster.layout.replicas())) {
          assertServes(cluster);
          assertThat(OwnerFolder.open(cluster.owner).read().hasChosenLedger()).isFalse();
          cluster.runReplica(replica.id(), OURS);
        }
        for (Replica replica : cluster.layout.replicas()) {
          eventually().until(() -> Mntr.read(replica, "securekeeper_ledger_seated") == 1);
        }
        // Each session writes to an ephemeral node of its own, so none has ended.
        assertThat(load.failuresAfterMoreCalls()).containsOnly(Code.CONNECTIONLOSS);
      }
      assertServes(cluster);
      for (Replica replica : cluster.layout.replicas()) {
        assertThat(Mntr.read(replica, "securekeeper_ledger_lies")).isZero();
      }
    }
  }

  /**
   * The old leader goes first, so old followers run what a new leader logs, and then lead again.
   */
  @Test
  void anUpgradeCanPauseAndGoBackAtAnyReplica() throws Exception {
    try (TwoReleases cluster = new TwoReleases(3, false)) {
      cluster.runService(RELEASED);
      for (int id = 1; id <= 3; id++) {
        cluster.runReplica(id, RELEASED);
      }
      assertServes(cluster);
      cluster.runService(OURS);
      cluster.owner(OURS, "trust add --this-build software").succeeded();
      // With equal logs, the highest id wins an election.
      cluster.runReplica(3, OURS);
      assertServes(cluster);
      for (int tries = 0; tries < 6 && !leads(cluster.layout.replica(3)); tries++) {
        cluster.runReplica(leaderLast(cluster.layout.replicas()).get(2).id(), RELEASED);
        assertServes(cluster);
      }
      assertThat(leads(cluster.layout.replica(3))).isTrue();
      cluster.runReplica(1, RELEASED);
      assertServes(cluster);
      // A change that only the new replica gets must not shut out the old ones.
      assertThat(cluster.owner(OURS, "keys rotate --timeout 8s").failed().err()).contains(ADVICE);
      assertServes(cluster);

      cluster.runReplica(3, RELEASED);
      assertServes(cluster);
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

  private static List<Code> failuresOfARollingRestartOnStock() throws Exception {
    List<Code> failures = new ArrayList<>();
    try (StockCluster stock =
            StockCluster.start(TestClusters.options("restart").replicas(3), Transport.TLS_JDK);
        UpgradeLoad load = new UpgradeLoad(stock.client(), stock.connectString())) {
      Replica leader = stock.leader().orElseThrow();
      for (Replica replica : stock.replicas().stream().sorted(comparing(leader::equals)).toList()) {
        replica.restart();
        failures.addAll(load.failuresAfterMoreCalls());
      }
    }
    return failures;
  }

  private static List<Replica> leaderLast(List<Replica> replicas) {
    return replicas.stream().sorted(comparing(RollingUpgradeTest::leads)).toList();
  }

  private static boolean leads(Replica replica) {
    try {
      return replica.ask("srvr").contains("Mode: leader");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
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

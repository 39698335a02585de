package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.ledger.Ledgers.patiently;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;
import org.securekeeper.server.provision.Endpoint;

/** The leader alone is cut off from the attestation service, and the others must go on. */
@Tag("long")
class StaleLeaderTest {
  private static final String SERVICE = "securekeeper.attestationService";

  private final Map<Integer, Wiretap> toService = new HashMap<>();
  private LocalCluster cluster;

  @AfterEach
  void stop() throws IOException {
    cluster.close();
    for (Wiretap each : toService.values()) {
      each.close();
    }
  }

  @Test
  void itLacksTheKeyEpochThatTheOthersWrite() throws Exception {
    start(true);
    Replica leader = cutOffLeader();
    Cli.run("keys", "rotate", "--owner", cluster.ownerDir(), "--skip", "replica-" + leader.id())
        .succeeded();
    assertOthersWrite(leader);
  }

  @Test
  void itHasNotHeardThatTheLedgerIsOn() throws Exception {
    start(false);
    Replica leader = cutOffLeader();
    OwnerFolder.open(cluster.ownerDir()).update("enable", OwnerState::enableLedger);
    patiently().until(() -> Ledgers.metric(other(leader), "generation") == 1);
    assertOthersWrite(leader);
  }

  @Test
  void itCannotAskForTheNextGeneration() throws Exception {
    start(true);
    cluster.stopAttestationService();
    cluster.stopAll();
    for (Replica replica : cluster.replicas()) {
      replica.start();
    }
    cluster.replicas().forEach(Ledgers::awaitNeedOfTheService);
    Replica leader = cutOffLeader();
    cluster.startAttestationService();
    assertOthersWrite(leader);
  }

  private void start(boolean ledger) throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("stale-leader").replicas(3).ledger(ledger).editConfig(this::tap));
  }

  private void tap(int id, Map<String, String> config) {
    try {
      toService.put(id, new Wiretap(Endpoint.parse(config.get(SERVICE)).port()));
      config.put(SERVICE, toService.get(id).address());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Replica cutOffLeader() throws IOException {
    Replica leader = Ledgers.leader(cluster);
    toService.get(leader.id()).refuse();
    return leader;
  }

  private Replica other(Replica leader) {
    return cluster.replica(leader.id() % 3 + 1);
  }

  private void assertOthersWrite(Replica leader) throws Exception {
    patiently().until(other(leader)::serves);
    try (ZooKeeper client = cluster.connect(other(leader))) {
      patiently()
          .until(() -> Nodes.create(client, "/n-", "", CreateMode.PERSISTENT_SEQUENTIAL) != null);
    }
    assertThat(Ledgers.leads(leader)).isFalse();

    toService.get(leader.id()).admit();
    leader.awaitServing();
    Ledgers.assertNoAlarm(cluster);
  }
}

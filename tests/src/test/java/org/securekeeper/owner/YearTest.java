package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** All that befalls an owner in a year, under load, by the runbooks of docs/recovery.md. */
class YearTest {
  private static final Set<String> PATH_OPTIONS = Set.of("--owner", "--out", "--from");
  private static final String CLUSTER =
      """
      replicas:
        replica-1: &hosts [localhost, 127.0.0.1]
        replica-2: *hosts
        replica-3: *hosts
      clients: [dev, billing, orders]
      policy:
        clients:
          dev: {write: /}
          billing: {read: /secrets}
          orders: {write: /orders}
        audit: [/secrets]
      """;

  private LocalCluster cluster;
  private Owner owner;
  private Owner standby;
  private SteadyWriter load;

  @Test
  void withTheLedger() throws Exception {
    live(true);
  }

  @Test
  @Tag("long")
  void withoutIt() throws Exception {
    live(false);
  }

  private void live(boolean ledger) throws Exception {
    try (LocalCluster opened =
        LocalCluster.open(TestClusters.options("year").replicas(3).ledger(ledger))) {
      cluster = opened;
      beginWithOneFile();
      owner.run("standby copy --out", standby.dir).succeeded();
      try (AttestationService unused = standby.serve();
          SteadyWriter writer = new SteadyWriter(client("orders"), servers(), "/orders")) {
        load = writer;
        load.awaitFreshSession();
        owner.run("backup --servers", servers(), "--out", file("monday.backup")).succeeded();
        loseAClientsKey();
        loseTheCasKeys();
        replaceTheOwnersKey();
        updateMicrocode();
        loseTheOwnersMachine();
        deleteByMistake();
        load.awaitFreshSession();
        Owner.await().untilAsserted(() -> standby.run("status --check").succeeded());
        try (ZooKeeper reader = cluster.connect()) {
          load.assertNothingIsLost(reader);
        }
      }
      for (Replica replica : cluster.replicas()) {
        assertThat(Mntr.read(replica, "securekeeper_ledger_lies")).isZero();
        assertThat(Mntr.read(replica, "securekeeper_integrity_failures")).isZero();
      }
      Object[] trails = cluster.replicas().stream().map(Replica::dir).toArray();
      assertThat(standby.run("audit --from", trails).succeeded().out())
          .contains("dev  write  create  /secrets/db", "billing  read  getData  /secrets/db");
    }
  }

  private void beginWithOneFile() throws Exception {
    owner = new Owner(cluster.ownerDir());
    standby = new Owner(file("standby"));
    owner.run("apply", Files.writeString(file("cluster.yaml"), CLUSTER)).succeeded();
    for (String name : List.of("billing", "orders")) {
      owner.run("client issue --name", name, "--out", file(name)).succeeded();
    }
    for (Replica replica : cluster.replicas()) {
      String config = Files.readString(replica.config());
      Files.writeString(
          replica.config(),
          config.replaceFirst("(?m)^.*attestationService.*$", "$0,127.0.0.1:" + standby.port));
    }
    cluster.startAll();
    try (ZooKeeper admin = cluster.connect(cluster.replica(1))) {
      Nodes.create(admin, "/orders", "");
      Nodes.create(admin, "/secrets", "");
      Nodes.create(admin, "/secrets/db", "plum");
    }
    assertBillingReads();
  }

  private void loseAClientsKey() throws Exception {
    ClientAccess thief = stealBillingsFiles();
    assertThat(follow("A client's key is stolen")).contains("billing  read  getData  /secrets/db");
    awaitNewestBundle();
    assertThat(Sessions.possible(thief, cluster.replica(1).port())).isFalse();
    assertBillingReads();
  }

  private void loseTheCasKeys() throws Exception {
    ClientAccess thief = stealBillingsFiles();
    owner.run("keys replace client-ca").succeeded();
    assertBillingReads();
    assertThat(owner.run("keys replace client-ca --finish").failed().err())
        .contains("billing, dev, orders", "--force");
    follow("A CA's key is stolen");
    assertThatThrownBy(() -> thief.openTls(cluster.replica(1).port()))
        .hasMessageContaining("certification path");
    // With the new server CA, the old certificate gets as far as the enclave.
    Files.writeString(file("old/ca.pem"), Files.readString(file("billing/ca.pem")));
    assertThat(Sessions.possible(new ClientAccess(file("old")), cluster.replica(1).port()))
        .isFalse();
    assertBillingReads();
  }

  private void replaceTheOwnersKey() throws Exception {
    String before = owner.status().get("ownerKey").getAsString();
    Path oldEnrolment = Files.copy(cluster.replica(1).dir().resolve("enrolment"), file("spare"));
    owner.run("keys replace owner-key").succeeded();
    owner.run("client issue --replace --name billing --out", file("billing")).succeeded();
    for (Replica replica : cluster.replicas()) {
      assertThat(owner.run("keys replace owner-key --finish").failed().err())
          .contains("replica-" + replica.id());
      assertEvidencePasses(replica);
      owner
          .run(
              "replica add --host localhost,127.0.0.1 --name",
              "replica-" + replica.id(),
              "--out",
              replica.dir().resolve("enrolment"))
          .succeeded();
      replica.restart();
      replica.awaitServing();
      assertEvidencePasses(replica);
      load.awaitFreshSession();
    }
    owner.run("keys replace owner-key --finish").succeeded();
    assertThat(owner.status().get("ownerKey").getAsString()).isNotEqualTo(before);

    Files.writeString(
        oldEnrolment, Files.readString(oldEnrolment) + "service=127.0.0.1:" + owner.port);
    try (AttestationService unused = owner.serve();
        BareReplica stale = new BareReplica(oldEnrolment, file("stale"))) {
      stale.awaitComplaint("obeys the owner key " + before);
    }
  }

  private void updateMicrocode() throws Exception {
    Replica replica = cluster.replica(2);
    replica.stop();
    Files.writeString(BareReplica.sealedFile(replica.stateDir()), "sealed by the old microcode");
    replica.start();
    replica.awaitServing();
    follow("A machine has had a microcode update");
    assertBillingReads();
  }

  private void loseTheOwnersMachine() throws Exception {
    Owner.await().until(() -> standby.run("history check").exit() == 1); // Keys were replaced.
    owner.run("standby copy --out", standby.dir).succeeded();
    cluster.stopAttestationService();
    Replica replica = cluster.replica(3);
    replica.stop();
    Files.delete(BareReplica.sealedFile(replica.stateDir()));
    replica.start();
    replica.awaitServing();
    assertThat(standby.run("keys rotate").failed().err()).contains("is a standby");

    follow("The owner's machine is lost");
    standby.run("keys rotate").succeeded();
    cluster.startAttestationService();
    Owner.await().until(() -> owner.status().get("standby").getAsBoolean());
    owner = standby;
  }

  /** The backup is from before every key was replaced. */
  private void deleteByMistake() throws Exception {
    try (ZooKeeper admin = cluster.connect()) {
      ZKUtil.deleteRecursive(admin, "/secrets");
    }
    assertThat(follow("A subtree was deleted by mistake")).contains("create /secrets/db");
    assertBillingReads();
  }

  private String follow(String runbook) throws IOException {
    StringBuilder printed = new StringBuilder();
    for (List<String> command : Manual.commands("recovery.md", runbook)) {
      List<Object> words = new ArrayList<>(List.of(command.get(0)));
      for (int i = 1; i < command.size(); i++) {
        String word = command.get(i);
        words.add(
            word.equals("owner")
                ? owner.dir
                : PATH_OPTIONS.contains(command.get(i - 1)) ? file(word) : word);
      }
      if (command.get(0).equals("restore")) {
        words.addAll(List.of("--servers", servers()));
      }
      printed.append(Cli.run(words.toArray()).succeeded().out());
      if (runbook.contains("CA") && command.contains("issue")) {
        owner.run("client issue --replace --name orders --out", file("orders")).succeeded();
        owner.run("client issue --replace --name dev --out", cluster.client().dir()).succeeded();
      }
      load.awaitFreshSession();
    }
    return printed.toString();
  }

  private ClientAccess stealBillingsFiles() throws Exception {
    Child.run("cp", "-rT", file("billing"), file("old")).succeeded();
    Path config = file("old/zk-client.cfg");
    Files.writeString(config, Files.readString(config).replace("/billing/", "/old/"));
    ClientAccess thief = new ClientAccess(file("old"));
    assertThat(Sessions.possible(thief, cluster.replica(1).port())).isTrue();
    return thief;
  }

  private void assertBillingReads() throws Exception {
    try (ZooKeeper billing = client("billing").connect(cluster.replica(1).address())) {
      billing.sync("/secrets");
      assertThat(billing.getData("/secrets/db", false, null)).asString().isEqualTo("plum");
    }
  }

  private void assertEvidencePasses(Replica replica) throws Exception {
    EnclaveTls tls =
        EnclaveTls.builder(file("billing"))
            .measurements(BareReplica.measurement())
            .insecureAllowSoftware()
            .build();
    try (ZooKeeper billing = tls.connect(replica.address(), 30_000, null)) {
      assertThat(billing.getData("/secrets/db", false, null)).asString().isEqualTo("plum");
    }
  }

  private void awaitNewestBundle() throws IOException {
    long serial = owner.state().serial();
    Owner.await()
        .until(() -> Mntr.read(cluster.replica(1), "securekeeper_bundle_serial") == serial);
  }

  private ClientAccess client(String name) {
    return new ClientAccess(file(name));
  }

  private Path file(String name) {
    return cluster.dir().resolve(name);
  }

  private String servers() {
    return cluster.connectString();
  }
}

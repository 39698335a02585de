package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.owner.Deployment.IDS;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.standin.OnStandIns;
import org.securekeeper.standin.SgxMachine;
import org.securekeeper.standin.StandIns;

/**
 * The owner's manual with {@code backend=sgx}, on stand-ins for Intel's libraries. Each step builds
 * on the last.
 */
@OnStandIns
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class HardwareStepsTest {
  private static final Map<Integer, SgxMachine> HOSTS = new HashMap<>();

  private static TestPlatform intel;
  private static Deployment cluster;
  private static ClientAccess billing;

  private static final class Hosts implements Deployment.Hardware {
    @Override
    public TestPlatform intel() {
      return intel;
    }

    @Override
    public void prepareHost(int id, ProcessBuilder process) throws Exception {
      HOSTS.get(id).install(process);
    }

    @Override
    public void prepareOwner(ProcessBuilder process) throws Exception {
      StandIns.installImage(process);
    }
  }

  @BeforeAll
  static void followTheManual() throws Exception {
    intel = new TestPlatform();
    cluster = new Deployment(new Hosts());
    // From here on the commands are spared the passphrase's cost.
    owner("keys passphrase --remove --passphrase-file", cluster.passphraseFile);
    billing = new ClientAccess(cluster.home.resolve("billing"));
    for (int id : IDS) {
      HOSTS.put(id, new SgxMachine(intel.sibling(("a" + id).repeat(16))));
      cluster.start(id);
    }
    HOSTS.get(3).quoter.failWith(0xe019);
    cluster.startService();
  }

  @AfterAll
  static void stop() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
    for (SgxMachine host : HOSTS.values()) {
      host.close();
    }
  }

  @Test
  @Order(1)
  void aReplicaThatCannotMakeAQuoteSaysWhyAndKeepsTrying() {
    awaitSaying(3, "returned 0xe019). The caching service cannot be reached");
    HOSTS.get(3).quoter.failWith(0);
    awaitSaying(3, "is not trusted");
  }

  @Test
  @Order(2)
  void aMachineGetsNoKeysUntilTheOwnerTrustsIt() {
    for (int id : IDS) {
      String refusal = "the platform " + HOSTS.get(id).platform.ppid + " is not trusted";
      awaitSaying(id, refusal);
      assertThat(owner("status").out()).contains(refusal);
      assertThat(cluster.host(id).resolve("state")).isDirectoryNotContaining("glob:**.sealed");
      cluster.assertTurnsAway(billing, id);
    }
  }

  @Test
  @Order(3)
  void trustedMachinesServeAStockClientAndNumberNodes() throws Exception {
    for (int id : new int[] {1, 2}) {
      owner("trust add --platform", HOSTS.get(id).platform.ppid);
    }
    // The third has the highest id, and so usually leads until it gives way for lack of keys.
    awaitSaying(1, "Mode: ");
    awaitSaying(2, "Mode: ");
    assertThat(cluster.ask(3, "srvr")).contains("is not trusted");
    String readOnTheHost =
        Child.run(HOSTS.get(3).command("doctor", "--platform-id")).succeeded().out();
    assertThat(readOnTheHost).isEqualTo(HOSTS.get(3).platform.ppid + "\n");
    owner("trust add --platform", readOnTheHost.strip());
    cluster.awaitServing();

    try (ZooKeeper client = billing.connect(cluster.connectString())) {
      Nodes.create(client, "/queue", "quoted");
      assertThat(Nodes.create(client, "/queue/n-", "", CreateMode.PERSISTENT_SEQUENTIAL))
          .isEqualTo("/queue/n-0000000000");
    }
  }

  @Test
  @Order(4)
  @SuppressWarnings("try")
  void theClientLibraryAcceptsTheQuoteOnlyUnderTheTestRoot() throws Exception {
    EnclaveTls.Builder settings =
        EnclaveTls.builder(billing.dir())
            .measurements(Child.run(HOSTS.get(1).command("measure")).succeeded().out())
            .collateral(CollateralSource.files(cluster.home.resolve("collateral")));

    assertThatThrownBy(() -> settings.build().connect(cluster.address(1), 30_000, null))
        .hasMessageContaining("check failed");
    try (AutoCloseable trust = TestRoot.trust(intel.root.certificate());
        ZooKeeper client = settings.build().connect(cluster.connectString(), 30_000, null)) {
      assertThat(Nodes.read(client, "/queue")).isEqualTo("quoted");
    }
  }

  private static Outcome owner(String command, Object... arguments) {
    return cluster.owner.run(command, arguments).succeeded();
  }

  /** Fails at once, and with the replica's last words, if it has ended. */
  private static void awaitSaying(int id, String words) {
    Child replica = cluster.replica(id);
    Owner.await()
        .failFast(
            () ->
                assertThat(replica.process().isAlive()).as(replica.out() + replica.err()).isTrue())
        .until(() -> cluster.ask(id, "srvr"), said -> said.contains(words));
  }
}

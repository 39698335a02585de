package org.securekeeper.owner;

import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.owner.Deployment.IDS;
import static org.securekeeper.standin.RehearsalMachine.REFUSAL;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.EnclaveImage;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.standin.OnRehearsal;
import org.securekeeper.standin.RehearsalMachine;
import org.securekeeper.standin.StandIns;

/**
 * The owner's manual with {@code backend=sgx}, the hardware image and Intel's hardware runtime.
 * Each step builds on the last.
 */
@OnRehearsal
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RehearsedStepsTest {
  private static final String IMAGE = "org/securekeeper/enclave/Linux-amd64/enclave-sgx.signed.so";
  private static final String LARGE_VALUE = "0123456789".repeat(100_000);
  private static final Map<Integer, RehearsalMachine> HOSTS = new HashMap<>();

  private static Deployment cluster;
  private static ClientAccess billing;

  private record Hosts(TestPlatform intel) implements Deployment.Hardware {
    @Override
    public void prepareHost(int id, ProcessBuilder process) throws Exception {
      HOSTS.get(id).install(process);
    }

    /** The owner measures this build's own image, and needs no SGX for that. */
    @Override
    public void prepareOwner(ProcessBuilder process) {}
  }

  @BeforeAll
  static void followTheManual() throws Exception {
    TestPlatform intel = new TestPlatform();
    cluster = new Deployment(new Hosts(intel));
    cluster
        .owner
        .run("keys passphrase --remove --passphrase-file", cluster.passphraseFile)
        .succeeded();
    billing = new ClientAccess(cluster.home.resolve("billing"));
    for (int id : IDS) {
      TestPlatform platform = intel.sibling(("a" + id).repeat(16));
      HOSTS.put(id, new RehearsalMachine(platform));
      cluster.owner.run("trust add --platform", platform.ppid).succeeded();
      cluster.start(id);
    }
    cluster.startService();
  }

  @AfterAll
  static void stop() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
    for (RehearsalMachine host : HOSTS.values()) {
      host.close();
    }
  }

  @AfterEach
  void nothingWasRefused() throws IOException {
    for (int id : IDS) {
      assertThat(cluster.replica(id).err()).doesNotContain(REFUSAL);
    }
  }

  @Test
  @Order(1)
  void everyReplicaServesAStockClientAndNumbersNodes() throws Exception {
    awaitServing();
    try (ZooKeeper client = billing.connect(cluster.connectString())) {
      Nodes.create(client, "/queue", LARGE_VALUE);
    }
    useEveryReplica(0);
  }

  @Test
  @Order(2)
  void afterARotationTheyRestartFromTheirSealedFilesAlone() throws Exception {
    int before = cluster.owner.state().keyset().writeEpoch();
    cluster.owner.run("keys rotate").succeeded();
    assertThat(cluster.owner.state().keyset().writeEpoch()).isGreaterThan(before);
    useEveryReplica(3);
    nothingWasRefused();

    // With the ledger on, a restart needs the owner, and would not show that keys were unsealed.
    cluster.owner.run("ledger disable").succeeded();
    cluster.stopService();
    IDS.forEach(cluster::stop);
    for (int id : IDS) {
      cluster.start(id);
    }
    awaitServing();
    useEveryReplica(6);
  }

  @Test
  @Order(3)
  void aSealedFileOpensOnlyOnItsOwnCpuAndMicrocode() throws Exception {
    assertThat(outcome(loadOn(1))).isEqualTo("OK");
    assertThat(outcome(loadOn(2))).isEqualTo("SEAL");
    ProcessBuilder patched = loadOn(1);
    patched.environment().put("REHEARSAL_MICROCODE", "2");
    assertThat(outcome(patched)).isEqualTo("SEAL");
  }

  @Test
  @Order(4)
  void aSealedFileOpensUnderAnySignerButNoOtherAttributes(@TempDir Path dir) throws Exception {
    Child.run("openssl", "genrsa", "-3", "-out", dir.resolve("key"), "3072").succeeded();
    assertThat(loadSignedAnew(dir, "")).isEqualTo("OK");
    assertThat(loadSignedAnew(dir, "<ProvisionKey>1</ProvisionKey>")).isEqualTo("SEAL");
    assertThat(loadSignedAnew(dir, "<EnableKSS>1</EnableKSS>")).isEqualTo("SEAL");
  }

  private static void useEveryReplica(int firstNumber) throws Exception {
    for (int id : IDS) {
      try (ZooKeeper client = billing.connect(cluster.address(id))) {
        assertThat(Nodes.read(client, "/queue").equals(LARGE_VALUE)).isTrue();
        assertThat(Nodes.create(client, "/queue/n-", "", PERSISTENT_SEQUENTIAL))
            .isEqualTo("/queue/n-%010d", firstNumber + id - 1);
        assertThat(client.getChildren("/queue", false)).hasSize(firstNumber + id);
      }
    }
  }

  /** Fails at once, and with its last words, if a replica has ended. */
  private static void awaitServing() {
    for (int id : IDS) {
      Child replica = cluster.replica(id);
      Owner.await()
          .failFast(() -> assertThat(replica.process().isAlive()).as(replica.err()).isTrue())
          .until(() -> cluster.ask(id, "srvr"), said -> said.contains("Mode: "));
    }
  }

  /** Offers the first replica's sealed file to a new enclave on this host. */
  private static ProcessBuilder loadOn(int id) throws Exception {
    String name = HexFormat.of().formatHex(Backend.SGX.measurement()) + ".sealed";
    return HOSTS.get(id).probe("load", cluster.host(1).resolve("state").resolve(name));
  }

  private static String outcome(ProcessBuilder probe) throws Exception {
    return Child.run(probe).succeeded().out().strip();
  }

  /** As a hostile host can, with no change to the measurement. */
  private static String loadSignedAnew(Path dir, String setting) throws Exception {
    Path release = Files.createTempDirectory(dir, "release");
    Path image = release.resolve(IMAGE);
    Files.createDirectories(image.getParent());
    try (InputStream original = Backend.class.getResourceAsStream("/" + IMAGE)) {
      Files.copy(original, release.resolve("original"));
    }
    Path config = TestClusters.checkout().resolve("enclave-edl/securekeeper.config.xml");
    Files.writeString(
        release.resolve("config"),
        Files.readString(config).replace("<ProdID>", setting + "<ProdID>"));
    String sign = "sign -resign -enclave original -config config -key ../key -out " + IMAGE;
    ProcessBuilder tool = new ProcessBuilder(System.getenv("SGX_SDK") + "/bin/x64/sgx_sign");
    tool.command().addAll(List.of(sign.split(" ")));
    Child.run(tool.directory(release.toFile())).succeeded();
    assertThat(EnclaveImage.read(image).measurement()).isEqualTo(Backend.SGX.measurement());

    ProcessBuilder load = loadOn(1);
    StandIns.addJavaOption(load, "-Xbootclasspath/a:" + release);
    return outcome(load);
  }
}

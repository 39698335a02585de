package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.owner.Deployment.IDS;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.ExistsRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.enclave.Backend;

/**
 * One cluster's life, from the manual's first command to an upgrade. Each step builds on the last.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ProductionStepsTest {
  private static final String MEASUREMENT =
      HexFormat.of().formatHex(Backend.SOFTWARE.measurement());
  private static final Map<String, String> WRITTEN = new ConcurrentHashMap<>();

  private static Deployment cluster;
  private static Owner owner;
  private static ClientAccess billing;

  @BeforeAll
  static void followTheManual() throws Exception {
    cluster = new Deployment();
    owner = cluster.owner;
    billing = new ClientAccess(cluster.home.resolve("billing"));
    for (int id : IDS) {
      cluster.start(id);
    }
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  @Order(1)
  void replicasSayWhatTheyWaitForAndServeOnceProvisioned() throws Exception {
    for (int id : IDS) {
      Owner.await()
          .until(
              () -> cluster.ask(id, "srvr"),
              said -> said.contains("cannot reach the attestation service"));
      cluster.assertTurnsAway(billing, id);
    }
    cluster.startService();
    cluster.awaitServing();
    try (ZooKeeper client = billing.connect(cluster.connectString())) {
      WRITTEN.put(Nodes.create(client, "/first", "of epoch 1"), "of epoch 1");
    }
  }

  @Test
  @Order(2)
  void aHeapDumpHoldsNoKeyCredentialOrSealedFile() throws Exception {
    // From here on the commands are spared the passphrase's cost.
    cluster.stopService();
    owner.run("keys passphrase --remove --passphrase-file", cluster.passphraseFile).succeeded();
    cluster.startService();

    int id = cluster.follower();
    Properties enrolment = new Properties();
    try (InputStream in = Files.newInputStream(cluster.host(id).resolve("enrolment"))) {
      enrolment.load(in);
    }
    OwnerState state = owner.state();
    byte[] keyset = state.keyset().encode();
    byte[] sealed =
        Files.readAllBytes(cluster.host(id).resolve("state/" + MEASUREMENT + ".sealed"));
    MarkerSearch search =
        new MarkerSearch()
            .add("name secret", Arrays.copyOfRange(keyset, 24, 56))
            .add("epoch secret", Arrays.copyOfRange(keyset, keyset.length - 32, keyset.length))
            .add("sealed file", Arrays.copyOfRange(sealed, 100, 132))
            .add("credential", HexFormat.of().parseHex(enrolment.getProperty("credential")))
            .add("public owner key", state.ownerKey().publicKey());
    Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    Child.run(jcmd, cluster.replica(id).process().pid(), "GC.heap_dump", "-all", "heap")
        .succeeded();
    Path dump = cluster.host(id).resolve("heap");
    assertThat(search.in(dump)).containsExactly("public owner key");
    Files.delete(dump);
  }

  @Test
  @Order(3)
  void rotationUnderLoadFailsNoCall() throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<?>> loads = new ArrayList<>();
    try {
      for (int id : IDS) {
        loads.add(threads.submit(() -> load(id, done)));
      }
      for (int epoch = 2; epoch <= 4; epoch++) {
        awaitWritesThroughEveryReplica(loads);
        assertThat(owner.run("keys rotate").succeeded().out()).contains("writes epoch " + epoch);
        for (int id : IDS) {
          awaitWriteEpoch(id, epoch);
        }
      }
      awaitWritesThroughEveryReplica(loads);
    } finally {
      done.set(true);
      threads.shutdown();
    }
    for (Future<?> load : loads) {
      load.get();
    }
    assertAllReadable(1);
    assertThat(owner.status("zk2").get("epochs")).hasToString("[1,2,3,4]");
  }

  @Test
  @Order(4)
  void aReplicaThatMissedARotationCatchesUpAndCallsNothingDamaged() throws Exception {
    int down = cluster.follower();
    cluster.stop(down);
    assertThat(owner.run("keys rotate --timeout 2s").failed().err())
        .contains("--skip", "zk" + down);
    assertThat(owner.run("keys rotate --skip zk" + down).succeeded().out())
        .contains("writes epoch 5");
    try (ZooKeeper client = billing.connect(cluster.address(down % 3 + 1))) {
      WRITTEN.put(Nodes.create(client, "/missed", "of epoch 5"), "of epoch 5");
    }

    cluster.stopService();
    cluster.start(down);
    cluster.awaitServing();
    try (ZooKeeper client = billing.connect(cluster.address(down))) {
      assertThat(Nodes.read(client, "/first")).isEqualTo("of epoch 1");
      assertThatThrownBy(() -> Nodes.read(client, "/missed"))
          .isInstanceOf(KeeperException.ConnectionLossException.class);
    }

    cluster.startService();
    awaitWriteEpoch(down, 5);
    assertAllReadable(down);
    assertThat(cluster.ask(down, "mntr")).contains("securekeeper_integrity_failures\t0");
  }

  @Test
  @Order(5)
  void revokingClosesOpenConnectionsAndRefusesNewOnesOnEveryReplica() throws Exception {
    Path folder = cluster.home.resolve("thief");
    owner.run("client issue --name thief --read / --out", folder).succeeded();
    ClientAccess thief = new ClientAccess(folder);
    List<SSLSocket> sockets = new ArrayList<>();
    List<RawSession> sessions = new ArrayList<>();
    for (int id : IDS) {
      sockets.add(thief.openTls(cluster.port(id)));
      sessions.add(new RawSession(sockets.get(id - 1)));
      assertThat(sessions.get(id - 1).call(OpCode.getData, new GetDataRequest("/first", false)))
          .isZero();
    }
    try (SSLSocket bystanderSocket = billing.openTls(cluster.port(1))) {
      RawSession bystander = new RawSession(bystanderSocket);
      assertThat(owner.run("client revoke --name thief").succeeded().out())
          .contains("writes epoch 6");
      assertThat(bystander.call(OpCode.exists, new ExistsRequest("/first", false))).isZero();
    }
    for (int id : IDS) {
      try (SSLSocket open = sockets.get(id - 1)) {
        // Well before the session's own timeout would close it.
        open.setSoTimeout(4_000);
        assertThat(open.getInputStream().read()).isEqualTo(-1);
      }
      assertThat(Sessions.possible(thief, cluster.port(id))).isFalse();
      assertThat(Sessions.possible(billing, cluster.port(id))).isTrue();
    }
  }

  @Test
  @Order(6)
  void anAttestingClientKeepsItsSessionThroughARollingUpgrade() throws Exception {
    Path release = cluster.root.resolve("next release");
    String next = buildAnotherLibrary(release);
    owner.run("trust add --measurement", next).succeeded();
    EnclaveTls tls =
        EnclaveTls.builder(billing.dir())
            .measurements(MEASUREMENT, next)
            .insecureAllowSoftware()
            .build();
    try (ZooKeeper client = tls.connect(cluster.connectString(), 40_000, null);
        SteadyWriter load =
            new SteadyWriter(billing, cluster.connectString(), Nodes.create(client, "/load", ""))) {
      Nodes.create(client, "/alive", "still here", CreateMode.EPHEMERAL);
      long session = client.getSessionId();
      for (int id : IDS) {
        cluster.stop(id);
        cluster.start(id, release);
        cluster.awaitServing();
        assertThat(owner.status("zk" + id).get("measurement").getAsString()).isEqualTo(next);
        assertThat(cluster.host(id).resolve("state/" + MEASUREMENT + ".sealed")).exists();
        Owner.await()
            .ignoreException(KeeperException.ConnectionLossException.class)
            .until(() -> client.exists("/alive", false).getEphemeralOwner() == session);
        load.awaitFreshSession();
      }
      owner.run("trust remove --measurement", MEASUREMENT).succeeded();
      owner.run("keys rotate").succeeded();
      assertThat(Nodes.read(client, "/first")).isEqualTo("of epoch 1");
      assertThat(client.getSessionId()).isEqualTo(session);
      load.assertNothingIsLost(client);
    }
  }

  /** Each value is read back through another replica, which may be a stage ahead or behind. */
  private static Void load(int id, AtomicBoolean done) throws Exception {
    try (ZooKeeper writer = billing.connect(cluster.address(id));
        ZooKeeper reader = billing.connect(cluster.address(id % 3 + 1))) {
      for (int i = 0; !done.get(); i++) {
        String value = "value " + i;
        String path =
            Nodes.create(writer, "/load" + id + "-", value, CreateMode.PERSISTENT_SEQUENTIAL);
        assertThat(Nodes.read(reader, path)).isEqualTo(value);
        WRITTEN.put(path, value);
      }
    }
    return null;
  }

  private static void awaitWritesThroughEveryReplica(List<Future<?>> loads) {
    for (int id : IDS) {
      long before = writesThrough(id);
      Owner.await().until(() -> writesThrough(id) > before + 2 || loads.get(id - 1).isDone());
    }
  }

  private static void awaitWriteEpoch(int id, int epoch) {
    Owner.await()
        .atMost(Duration.ofSeconds(10))
        .until(() -> cluster.ask(id, "mntr").contains("securekeeper_write_epoch\t" + epoch));
  }

  private static long writesThrough(int id) {
    return WRITTEN.keySet().stream().filter(path -> path.startsWith("/load" + id)).count();
  }

  private static void assertAllReadable(int id) throws Exception {
    try (ZooKeeper client = billing.connect(cluster.address(id))) {
      client.sync("/");
      for (Map.Entry<String, String> node : WRITTEN.entrySet()) {
        assertThat(client.getData(node.getKey(), false, null))
            .asString()
            .isEqualTo(node.getValue());
      }
    }
  }

  /** One more byte at its end gives the library another measurement. Returns that. */
  private static String buildAnotherLibrary(Path release) throws Exception {
    String name =
        "org/securekeeper/enclave/%s-%s/libsecurekeeper_bridge.so"
            .formatted(System.getProperty("os.name"), System.getProperty("os.arch"));
    Path library = release.resolve(name);
    Files.createDirectories(library.getParent());
    try (InputStream in = Backend.class.getResourceAsStream("/" + name)) {
      Files.copy(in, library);
    }
    Files.write(library, new byte[1], StandardOpenOption.APPEND);
    return HexFormat.of()
        .formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(library)));
  }
}

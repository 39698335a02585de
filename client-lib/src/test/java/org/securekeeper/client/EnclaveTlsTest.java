package org.securekeeper.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.securekeeper.evidence.TestCa.TOMORROW;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Pem;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TestCa;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.evidence.TestService;
import org.securekeeper.evidence.TrustPolicy;

/** Certificates that no honest owner would sign. The black-box tests use real replicas. */
@Timeout(60)
class EnclaveTlsTest {
  // Longer than the test's own limit, so a refusal that waits for it fails the test.
  private static final int SESSION_MS = 120_000;

  @TempDir Path folder;
  private final TestCa ca = TestCa.root("Test CA");
  private final TestEnclave enclave = new TestEnclave();
  private final KeyPair client = TestCa.ecKeys("secp256r1");
  private final List<FakeReplica> replicas = new ArrayList<>();

  EnclaveTlsTest() throws Exception {}

  @BeforeEach
  void writeClientFolder() throws Exception {
    KeyPair owner = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    enclave.ownerKey = TestEnclave.raw(owner.getPublic());
    write("owner.pem", owner.getPublic());
    write("ca.pem", ca.certificate());
    write("key.pem", client.getPrivate());
    // Out of order, and the replica knows only the root.
    TestCa middle = ca.intermediate("Middle CA");
    write("cert.pem", middle.certificate(), middle.issue("app", client.getPublic(), TOMORROW));
  }

  @AfterEach
  void stop() throws IOException {
    for (FakeReplica replica : replicas) {
      replica.close();
    }
  }

  @Test
  void passesOverABadReplicaToAGoodOne() throws Exception {
    FakeReplica good = honest();
    enclave.measurement = "ab".repeat(32);
    FakeReplica bad = honest();
    String both = bad.address() + "," + good.address();
    CompletableFuture<String> refused = new CompletableFuture<>();
    EnclaveTls tls = builder().onRefusal((address, why) -> refused.complete(address)).build();
    // ZooKeeper shuffles the replicas, so connect until the bad one has come first.
    while (!refused.isDone()) {
      try (ZooKeeper zk = tls.connect(both, SESSION_MS, null)) {
        assertThat(zk.getSessionId()).isEqualTo(42);
      }
    }
    assertThat(refused).isCompletedWithValue(bad.address());
    assertThat(good.handshakes()).isPositive();
    assertThat(bad.handshakes()).isZero();
  }

  @Test
  @SuppressWarnings("try") // The root is trusted for as long as the block lasts.
  void aHangingCollateralServiceStallsNoHandshakeAndTheFirstConnectionStillWorks()
      throws Exception {
    try (TestService service = new TestService();
        AutoCloseable ignored = TestRoot.trust(service.platform.root.certificate())) {
      Extension evidence = TestEnclave.extension(enclave.evidence(service.platform));
      FakeReplica replica = replica(ca, enclave.tls, host("127.0.0.1"), evidence);
      List<CertificateException> refusals = new CopyOnWriteArrayList<>();
      EnclaveTls.Builder builder =
          builder()
              .collateral(CollateralSource.service(service.url()))
              .onRefusal((address, why) -> refusals.add(why));
      EnclaveTls tls = builder.build();
      service.gate = new CompletableFuture<>();
      // The service answers only once the client has ended a handshake without it.
      var unused = replica.firstAbandoned.thenRun(() -> service.gate.complete(null));
      try (ZooKeeper zk = tls.connect(replica.address(), SESSION_MS, null)) {
        assertThat(zk.getSessionId()).isEqualTo(42);
      }
      assertThat(refusals).isEmpty();

      // A verdict that follows a download still ends the wait, and the builder keeps the floor.
      TrustPolicy floor =
          TrustPolicy.forHardware().withMinTcbEvaluation(22).withTcbList(TcbList.EARLY);
      EnclaveTls strict = builder.trustPolicy(floor).build();
      assertThatIOException()
          .isThrownBy(() -> strict.connect(replica.address(), SESSION_MS, null))
          .withMessageContaining("number is 21, below the floor of 22");
    }
  }

  @Test
  void refusesGoodEvidenceInACertificateForAnotherKey() throws Exception {
    KeyPair thief = TestCa.ecKeys("secp256r1");
    assertRefused(
        replica(ca, thief, host("127.0.0.1"), enclave.extension()), "certificate key check failed");
  }

  @Test
  void theWatcherHearsNothingOfAClientThatWasRefused() throws Exception {
    String address = replica(ca, enclave.tls, host("127.0.0.1")).address();
    EnclaveTls tls = builder().build();
    List<Object> heard = new CopyOnWriteArrayList<>();
    var before = Thread.getAllStackTraces().keySet();
    assertThatIOException()
        .isThrownBy(() -> tls.newZooKeeper(address, SESSION_MS, heard::add, false));
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!before.contains(thread) && thread.getName().endsWith("-EventThread")) {
        thread.join();
      }
    }
    assertThat(heard).isEmpty();
  }

  @Test
  void refusesACertificateWithoutEvidence() throws Exception {
    assertRefused(replica(ca, enclave.tls, host("127.0.0.1")), "carries no evidence");
  }

  @Test
  void refusesGoodEvidenceUnderAnotherCaOrForAnotherHost() throws Exception {
    assertRefused(
        replica(TestCa.root("Other CA"), enclave.tls, host("127.0.0.1"), enclave.extension()),
        "certificate check failed");
    assertRefused(
        replica(ca, enclave.tls, host("127.0.0.2"), enclave.extension()),
        "certificate check failed: No subject alternative names matching");
  }

  @Test
  void aPlainConfigWantsHardwareAndTellsTheListener() throws Exception {
    FakeReplica replica = honest();
    CompletableFuture<CertificateException> heard = new CompletableFuture<>();
    EnclaveTls strict =
        EnclaveTls.builder(folder)
            .measurements(TestEnclave.MEASUREMENT)
            .onRefusal((address, refusal) -> heard.complete(refusal))
            .build();
    var config = strict.clientConfig();
    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    // A more lenient client in the same JVM must not lend it its checks.
    builder().build().connect(honest().address(), SESSION_MS, null).close();
    try (ZooKeeper zk = new ZooKeeper(replica.address(), SESSION_MS, event -> {}, config)) {
      assertThat(heard.get(30, SECONDS)).hasMessageContaining("backend check failed");
      assertThat(zk.getSessionId()).isZero();
    }
    assertThat(replica.handshakes()).isZero();
  }

  @Test
  void findsFaultsInItsOwnFilesBeforeItConnects() throws Exception {
    assertThatIllegalStateException()
        .isThrownBy(() -> EnclaveTls.builder(folder).build())
        .withMessageContaining("name a measurement");
    write("owner.pem", client.getPublic());
    assertThatIOException().isThrownBy(builder()::build).withMessageContaining("not an owner key");
    write("cert.pem", ca.issue("app", client.getPublic(), TestCa.YESTERDAY));
    assertThatIOException().isThrownBy(builder()::build).withMessageContaining("is valid only");
    write("key.pem", enclave.tls.getPrivate());
    assertThatIOException().isThrownBy(builder()::build).withMessageContaining("is not the key");
  }

  private void assertRefused(FakeReplica replica, String words) throws IOException {
    EnclaveTls tls = builder().build();
    assertThatIOException()
        .isThrownBy(() -> tls.connect(replica.address(), SESSION_MS, null))
        .withMessageContainingAll(replica.address(), words)
        .withCauseInstanceOf(CertificateException.class);
    assertThat(replica.handshakes()).isZero();
  }

  private EnclaveTls.Builder builder() {
    return EnclaveTls.builder(folder).measurements(TestEnclave.MEASUREMENT).insecureAllowSoftware();
  }

  private FakeReplica honest() throws Exception {
    return replica(ca, enclave.tls, host("127.0.0.1"), enclave.extension());
  }

  private FakeReplica replica(TestCa issuer, KeyPair keys, Extension... extensions)
      throws Exception {
    X509Certificate certificate = issuer.issue("replica", keys.getPublic(), TOMORROW, extensions);
    FakeReplica replica =
        new FakeReplica(
            write("replica.pem", certificate, keys.getPrivate()), folder.resolve("ca.pem"));
    replicas.add(replica);
    return replica;
  }

  private static Extension host(String address) throws IOException {
    GeneralNames names = new GeneralNames(new GeneralName(GeneralName.iPAddress, address));
    return Extension.create(Extension.subjectAlternativeName, false, names);
  }

  private Path write(String name, Object... items) throws IOException {
    return Files.writeString(folder.resolve(name), Pem.encode(items));
  }
}

package org.securekeeper.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.evidence.TestCa.TOMORROW;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.concurrent.CompletableFuture;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.client.FakeReplica;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Pem;
import org.securekeeper.evidence.TestCa;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.evidence.TestService;

/** A quote under a test root, whose collateral comes from a service. */
@Timeout(60)
class HardwareEvidenceTest {
  @TempDir Path folder;

  @Test
  void theFirstClientWaitsForCollateralAndIsServed() throws Exception {
    try (TestService service = new TestService();
        AutoCloseable ignored = TestRoot.trust(service.platform.root.certificate());
        FakeReplica replica = replicaOn(service)) {
      EnclaveTls tls =
          EnclaveTls.builder(folder)
              .measurements(TestEnclave.MEASUREMENT)
              .collateral(CollateralSource.service(service.url()))
              .build();
      service.gate = new CompletableFuture<>();
      // The service answers only once the proxy has ended a handshake without it.
      var unused = replica.firstAbandoned.thenRun(() -> service.gate.complete(null));
      InetAddress loopback = InetAddress.getLoopbackAddress();
      ProxyOptions options =
          ProxyOptions.forServers(replica.address()).listen(new InetSocketAddress(loopback, 0));
      try (ProxyServer proxy = ProxyServer.start(tls, options);
          Socket client = new Socket(loopback, proxy.address().getPort())) {
        client.getOutputStream().write(ByteBuffer.allocate(32).putInt(28).array());
        DataInputStream reply = new DataInputStream(client.getInputStream());
        reply.skipNBytes(12);
        assertThat(reply.readLong()).as("session").isEqualTo(42);
      }
    }
  }

  private FakeReplica replicaOn(TestService service) throws Exception {
    TestCa ca = TestCa.root("Test CA");
    TestEnclave enclave = new TestEnclave();
    KeyPair owner = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    enclave.ownerKey = TestEnclave.raw(owner.getPublic());
    KeyPair client = TestCa.ecKeys("secp256r1");
    write("owner.pem", owner.getPublic());
    write("key.pem", client.getPrivate());
    write("cert.pem", ca.issue("app", client.getPublic(), TOMORROW));
    GeneralNames names = new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1"));
    Extension host = Extension.create(Extension.subjectAlternativeName, false, names);
    Extension evidence = TestEnclave.extension(enclave.evidence(service.platform));
    Object certificate = ca.issue("replica", enclave.tls.getPublic(), TOMORROW, host, evidence);
    return new FakeReplica(
        write("replica.pem", certificate, enclave.tls.getPrivate()),
        write("ca.pem", ca.certificate()));
  }

  private Path write(String name, Object... items) throws IOException {
    return Files.writeString(folder.resolve(name), Pem.encode(items));
  }
}

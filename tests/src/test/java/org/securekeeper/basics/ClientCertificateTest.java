package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import org.apache.zookeeper.common.X509Util;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.Pem;

/** Only a certificate from the cluster's own CA opens a session, in either version of TLS. */
class ClientCertificateTest {
  private static LocalCluster cluster;
  private static Path own;
  private static Path foreign;

  @BeforeAll
  static void makeClientsOfTwoOwners() throws Exception {
    cluster = TestClusters.shared();
    own = cluster.client().dir();
    try (LocalCluster other = LocalCluster.open(TestClusters.options("other-owner"))) {
      foreign = other.client().dir();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void theClustersCertificateOpensASession(String protocol) throws Exception {
    assertThat(session(protocol, presenting(own, own))).isNotZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void noCertificateOpensNone(String protocol) {
    assertRefused(() -> session(protocol));
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void anotherOwnersCertificateOpensNone(String protocol) throws Exception {
    KeyManager keys = presenting(foreign, foreign);
    assertRefused(() -> session(protocol, keys));
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void theRightCertificateWithoutItsKeyOpensNone(String protocol) throws Exception {
    KeyManager keys = presenting(own, foreign);
    assertRefused(() -> session(protocol, keys));
  }

  @Test
  void aClientWithoutTlsGetsNone() throws Exception {
    try (Socket socket = connect()) {
      assertRefused(() -> new RawSession(socket));
    }
  }

  private static void assertRefused(ThrowingCallable attempt) {
    assertThatThrownBy(attempt)
        .isInstanceOf(IOException.class)
        .isNotInstanceOf(SocketTimeoutException.class);
  }

  private static Socket connect() throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), cluster.replica(1).port());
    socket.setSoTimeout(60_000);
    return socket;
  }

  private static long session(String protocol, KeyManager... keys) throws Exception {
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(X509Util.loadTrustStore(own.resolve("ca.pem").toString(), "", "PEM"));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys, trust.getTrustManagers(), null);
    try (Socket plain = connect();
        SSLSocket socket =
            (SSLSocket)
                context
                    .getSocketFactory()
                    .createSocket(plain, "localhost", plain.getPort(), true)) {
      // With these, the handshake also checks that the server's certificate names localhost.
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      parameters.setProtocols(new String[] {protocol});
      socket.setSSLParameters(parameters);
      return new RawSession(socket).id();
    }
  }

  private static KeyManager presenting(Path certificateOf, Path keyOf) throws IOException {
    return new Insistent(
        Pem.certificates(certificateOf.resolve("cert.pem")),
        Pem.privateKey(keyOf.resolve("key.pem")));
  }

  /** The JDK's own key manager holds back a certificate whose CA the server does not name. */
  private record Insistent(List<X509Certificate> chain, PrivateKey key) implements X509KeyManager {
    @Override
    public String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
      return "client";
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return chain.toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return key;
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
      return new String[] {"client"};
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
      throw new UnsupportedOperationException();
    }

    @Override
    public String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
      throw new UnsupportedOperationException();
    }
  }
}

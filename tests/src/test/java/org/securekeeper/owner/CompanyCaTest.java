package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** Chains that OpenSSL makes: each gets a session, or a refusal that names what is wrong. */
class CompanyCaTest {
  private static final String CLIENT = "extendedKeyUsage=clientAuth";
  private static final Path DIR = TestClusters.newFolder("company-ca");
  private static final Openssl OPENSSL = new Openssl(DIR);

  private static LocalCluster cluster;

  @BeforeAll
  static void trustTheRoots() throws Exception {
    cluster = LocalCluster.open(TestClusters.options("company-ca"));
    List<Path> roots = new ArrayList<>();
    for (String kind : List.of("P-256", "P-384", "P-521", "rsa:2048")) {
      roots.add(OPENSSL.root(kind, key(kind)));
    }
    addCa("company", joined(roots.toArray(Path[]::new))).succeeded();
    cluster.startAll();
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({
    "P-384, -sha512, P-384",
    "P-256, -sha512, P-256",
    "P-521, -sha256, P-521",
    "P-521, -sha384, P-256",
    "P-521, -sha512, P-521",
    "rsa:2048, -sha512 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest, rsa:2048"
  })
  void theJavaClientGetsASession(String root, String signing, String kind) throws Exception {
    String policies = "\ncertificatePolicies=critical,anyPolicy\ninhibitAnyPolicy=critical,3";
    Path middle = OPENSSL.issue("middle", key(kind), root, signing, Openssl.CA + policies);
    Path leaf = OPENSSL.issue("app", key(kind), "middle", signing, CLIENT);
    Path store = joined(DIR.resolve("app.key"), leaf, middle);
    for (String protocol : List.of("TLSv1.3", "TLSv1.2")) {
      ZKClientConfig config = cluster.client().config();
      config.setProperty("zookeeper.ssl.keyStore.location", store.toString());
      config.setProperty("zookeeper.ssl.enabledProtocols", protocol);
      try (ZooKeeper client =
          ClientAccess.connect(cluster.connectString(), config, Duration.ofSeconds(30), e -> {})) {
        assertThat(client.whoAmI()).anyMatch(id -> id.getUser().equals("CN=app,O=Example"));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "P-256, -sha1, '', SHA-1 with ECDSA (1.2.840.10045.4.1)",
    "P-256, -sha3-256, '', an algorithm or critical extension (2.16.840.1.101.3.4.3.10)",
    "brainpoolP256r1, -sha256, '', a Brainpool curve (1.3.36.3.3.2.8.1.1.7)",
    "ed448, -sha256, '', Ed448 (1.3.101.113)",
    "rsa:1024, -sha256, '', an RSA key in its chain is not of 2048 to 8192 bits",
    "P-256, -sha256, 'policyConstraints=critical,requireExplicitPolicy:0', policyConstraints"
  })
  void theLogNamesWhatTheEnclaveLacks(String kind, String signing, String extension, String named)
      throws Exception {
    OPENSSL.issue("middle", key(kind), "P-384", signing, Openssl.CA + "\n" + extension);
    OPENSSL.issue("app", key("P-256"), "middle", "-text", CLIENT);
    String show =
        "openssl s_client -quiet -cipher ALL:@SECLEVEL=0 -cert app.pem -key app.key"
            + " -cert_chain middle.pem -connect "
            + cluster.replica(1).address();
    Child.run(new ProcessBuilder(show.split(" ")).directory(DIR.toFile())).failed();
    await()
        .untilAsserted(
            () -> assertThat(Files.readString(cluster.replica(1).log())).contains(named));
  }

  @Test
  void addCaNamesTheKeyThatItCannotTake() throws Exception {
    for (String kind : List.of("brainpoolP256r1", "secp256k1", "ed448")) {
      assertThat(addCa("other", OPENSSL.root("other", key(kind))).failed().err())
          .containsIgnoringCase(kind);
    }
  }

  private static Outcome addCa(String name, Path file) {
    return Cli.run("trust", "add-ca", "--owner", cluster.ownerDir(), "--name", name, file);
  }

  private static String key(String kind) {
    return kind.matches("rsa.*|ed.*") ? kind : "ec -pkeyopt ec_paramgen_curve:" + kind;
  }

  private static Path joined(Path... files) throws IOException {
    StringBuilder all = new StringBuilder();
    for (Path file : files) {
      all.append(Files.readString(file));
    }
    return Files.writeString(DIR.resolve("joined.pem"), all);
  }
}

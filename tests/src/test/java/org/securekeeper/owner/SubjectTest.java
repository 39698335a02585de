package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.GetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A subject as OpenSSL prints it reaches the client that it names, in a policy or a revocation. */
class SubjectTest {
  @TempDir static Path dir;
  private static LocalCluster cluster;
  private static Owner owner;

  @BeforeAll
  static void start() throws Exception {
    cluster = LocalCluster.open(TestClusters.options("subjects"));
    owner = new Owner(cluster.ownerDir());
    owner.run("trust add-ca --name corp", new Openssl(dir).root("root", "ed25519")).succeeded();
    cluster.startAll();
  }

  @AfterAll
  static void stop() throws Exception {
    cluster.close();
  }

  /**
   * The mask picks the string types. Without a way of printing, the certificate itself is given.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /C=US/O=Example, Inc./CN=a                              | utf8only | oneline
          /CN=b/O=Example                                         | utf8only | sep_comma_plus_space
          /O=Müller/CN=c/emailAddress=c@example.org               | utf8only | oneline
          /DC=org/DC=example/title=Dr/GN=D/SN=Zoë/serialNumber=42 | utf8only | RFC2253
          /O=Example/title=Größe/CN=e                             | pkix     | oneline
          /O=Example/OU=x+CN=f                                    | utf8only | oneline
          /O=Müller/title=Größe/CN=日本                            | default  |
          """)
  void itIsGrantedAndThenRevoked(String subject, String mask, String printing) throws Exception {
    Path folder = Files.createTempDirectory(dir, "client");
    Path certificate = issue(subject, mask, folder);
    ClientAccess client = new ClientAccess(folder);
    String printed = printing == null ? null : print(certificate, printing);
    String who = printed == null ? "certificate: " + certificate : "subject: '" + printed + "'";
    String policy = "clients:\n  it:\n    ca: root.pem\n    read: /\n    " + who;

    owner.run("policy apply", Files.writeString(dir.resolve("policy.yaml"), policy)).succeeded();
    try (Socket socket = client.openTls(cluster.replica(1).port())) {
      assertThat(new RawSession(socket).call(OpCode.getData, new GetDataRequest("/", false)))
          .isZero();
    }

    String out =
        (printed == null
                ? owner.run("client revoke --ca corp --subject-of", certificate)
                : owner.run("client revoke --ca corp --subject", printed))
            .succeeded()
            .out();
    assertThat(Sessions.possible(client, cluster.replica(1).port())).isFalse();
    assertThat(out).doesNotContain("never seen");
  }

  @Test
  void aSubjectThatWasNeverSeenIsSaidToBe() {
    assertThat(owner.run("client revoke --ca corp --subject", "CN=nobody").succeeded().out())
        .contains("never seen", "--subject-of");
  }

  private static Path issue(String subject, String mask, Path folder) throws Exception {
    // In files, since Java's locale may not carry every letter in an argument.
    Files.writeString(folder.resolve("subject"), subject);
    Files.writeString(
        folder.resolve("config"), "[req]\ndistinguished_name=req\nstring_mask=" + mask);
    String script =
        "openssl req -config config -utf8 -multivalue-rdn -subj \"$(cat subject)\" -nodes -newkey ec"
            + " -pkeyopt ec_paramgen_curve:P-256 -keyout key.pem | openssl x509 -req -days 2"
            + " -extfile ../extensions -CA ../root.pem -CAkey ../root.key -out cert.pem"
            + " && cat cert.pem >>key.pem";
    Files.writeString(dir.resolve("extensions"), "extendedKeyUsage=clientAuth");
    Child.run(new ProcessBuilder("sh", "-c", script).directory(folder.toFile())).succeeded();
    Files.writeString(
        folder.resolve("zk-client.cfg"),
        Files.readString(cluster.client().dir().resolve("zk-client.cfg"))
            + "zookeeper.ssl.keyStore.location="
            + folder.resolve("key.pem"));
    return folder.resolve("cert.pem");
  }

  private static String print(Path certificate, String printing) throws Exception {
    return Child.run(
            "openssl", "x509", "-noout", "-subject", "-nameopt", printing, "-in", certificate)
        .succeeded()
        .out()
        .strip();
  }
}

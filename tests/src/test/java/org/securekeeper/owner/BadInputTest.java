package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.evidence.Pem;

/** Each mistake gets a message that names its cause, and leaves the owner's folder as it was. */
class BadInputTest {
  @TempDir static Path dir;

  private static Owner owner;
  private static Openssl openssl;

  @BeforeAll
  static void init() throws Exception {
    owner = Owner.init(dir.resolve("owner"));
    owner.enrol("zk1");
    openssl = new Openssl(dir);
    owner.run("trust add-ca --name corp", openssl.root("root", "ed25519")).succeeded();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          trust add                                          | Name something to add
          trust add --measurement abc                        | 64 hex digits
          trust add --tcb-status Revoked                     | not a TCB status that can be accepted
          trust add --this-build tdx                         | There is no backend
          trust add --auth-scheme digest                     | needs no trust
          trust remove --advisory INTEL-SA-00001             | is not on the list
          trust remove-ca --name crop                        | Trusted are [corp]
          trust set --collateral no-such-folder              | neither a folder nor
          trust set --certificate-lifetime 1s                | from 5s to 3650d
          trust set --certificate-lifetime 7                 | such as 90s
          replica remove --name zk9                          | The roster has [zk1]
          client revoke --name ann --ca corp                 | Give --name alone
          client revoke --ca corp --subject ann              | is not a subject
          client revoke --ca corp --subject /O=Example/CN=a  | is not a subject
          client revoke --ca corp --subject O=Example/CN=a   | is not a subject
          client revoke --ca corp --subject color=red        | is not a subject
          attest --listen 7181                               | is not an address
          super-digest --digest super:password               | base64
          """)
  void options(String command, String cause) throws IOException {
    assertRefused(cause, command);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "client revoke --name",
        "replica remove --name",
        "policy apply",
        "status",
        "trust remove-ca --name"
      })
  void whatAnErrorQuotesCannotSteerTheTerminal(String command) {
    Outcome outcome = owner.run(command, "a\033[2J\nforged");
    assertThat(outcome.err()).contains("a\\x1b[2J\\x0aforged").doesNotContain("\033");
  }

  @ParameterizedTest
  @CsvSource({
    "../zk2, localhost, cannot name a replica",
    "ZK1, localhost, Spell the name that way",
    "zk2, zk2.example.org:2181, without a port",
    "zk2, 10.0.0.256, not a host name",
    "zk2, a..b, not a host name"
  })
  void replicas(String name, String host, String cause) throws IOException {
    assertRefused(cause, "replica add --name", name, "--host", host, "--out", dir.resolve("new"));
    assertThat(dir.resolve("new")).doesNotExist();
  }

  @Test
  void hostsAreSpeltAsCertificatesWantThem() {
    owner
        .run(
            "replica add --name zk3 --host",
            "ZK.Example.org.,[::1],b\u00fccher.example",
            "--out",
            dir.resolve("zk3"))
        .succeeded();
    assertThat(owner.status("zk3").get("hosts"))
        .hasToString("[\"zk.example.org\",\"::1\",\"xn--bcher-kva.example\"]");
  }

  @Test
  void noFileIsOverwrittenByMistake() throws IOException {
    Path enrolment = owner.enrol("zk1");
    assertRefused("holds something else", "replica add --name zk2 --host a --out", enrolment);
    assertRefused("is a folder", "replica add --name zk2 --host a --out", dir);

    Path client = dir.resolve("client");
    owner.run("client issue --name ann --out", client).succeeded();
    String key = Files.readString(client.resolve("key.pem"));
    assertRefused("--replace", "client issue --name bob --out", client);
    assertRefused("control character", "client issue --replace --name", "a\nb", "--out", client);
    assertThat(client.resolve("key.pem")).content().isEqualTo(key);
    owner.run("client issue --replace --name ann --out", client).succeeded();
    assertThat(client.resolve("key.pem")).content().isNotEqualTo(key);
  }

  @Test
  void certificatesAndRequestsThatCannotBeUsed() throws Exception {
    assertRefused("not a CA's", "trust add-ca --name other", openssl.leaf("leaf", "root"));
    assertRefused("1024 bits", "trust add-ca --name other", openssl.root("weak", "rsa:1024"));
    assertRefused(
        "belongs with \"corp\"",
        "trust add-ca --name other",
        openssl.intermediate("middle", "root"));
    assertRefused(
        "did not issue", "client revoke --ca corp --certificate", openssl.leaf("foreign", "weak"));
    assertRefused(
        "Give the client's", "client revoke --ca corp --certificate", dir.resolve("root.pem"));

    String issue = "client issue --name csr --csr";
    Path out = dir.resolve("csr");
    assertRefused("1024 bits", issue, dir.resolve("weak.csr"), "--out", out);
    byte[] request = Pem.certificationRequest(dir.resolve("leaf.csr")).getEncoded();
    request[request.length - 1] ^= 1;
    assertRefused(
        "not signed by its own key",
        issue,
        Files.write(dir.resolve("altered"), request),
        "--out",
        out);
    assertThat(out).doesNotExist();
  }

  private static void assertRefused(String cause, String command, Object... arguments)
      throws IOException {
    byte[] before = Files.readAllBytes(owner.file());
    assertThat(owner.run(command, arguments).failed().err()).contains(cause);
    assertThat(owner.file()).hasBinaryContent(before);
  }
}

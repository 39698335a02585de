package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TcbList;

/** The example of docs/setup.md. */
class ClusterFileTest {
  @TempDir Path dir;
  private Owner owner;
  private String example;

  @BeforeEach
  void init() throws IOException {
    owner = new Owner(dir.resolve("owner"));
    owner.run("init --insecure-allow-software --insecure-no-passphrase").succeeded();
    example =
        Manual.block("setup.md", "The file", "yaml")
            .replace("[sgx]", "[" + TestClusters.backend().label() + "]")
            .replace("owner.example.org:7181", "127.0.0.1:" + owner.port);
  }

  @Test
  void isTheWholeFirstDayAndMayBeRepeated() throws IOException {
    assertThat(apply(example, "--dry-run").succeeded().out())
        .contains("+ replica zk1", "+ client billing", "+ measurement", "+ audit /secrets");
    assertThat(owner.state().serial()).isEqualTo(1);
    assertThat(dir.resolve("issued")).doesNotExist();

    apply(example).succeeded();
    assertThat(dir.resolve("issued/billing.client/key.pem")).exists();
    try (var unused = owner.serve();
        BareReplica replica =
            new BareReplica(dir.resolve("issued/zk1.enrolment"), dir.resolve("1"))) {
      long serial = replica.awaitNewest(owner).serial();
      String resaved = "\uFEFF" + example.replace("\n", "\r\n").replace("replicas:", "Replicas:");
      assertThat(apply(resaved).succeeded().out()).contains("matches the file");
      assertThat(owner.state().serial()).isEqualTo(serial);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "  zk3: [zk3.example.org] | '' | - replica zk3",
        "[billing, reports] | [billing] | - client reports",
        "{write: /secrets} | {read: /secrets} | - billing: write /secrets",
        "builds: [ | measurements: [] # | - measurement"
      })
  void whatIsLeftOutGoesAndTheKeysRotate(String old, String edited, String line)
      throws IOException {
    apply(example).succeeded();
    int epoch = owner.state().keyset().writeEpoch();

    assertThat(apply(example.replace(old, edited)).succeeded().out()).contains(line);

    assertThat(owner.state().keyset().writeEpoch()).isEqualTo(epoch + 1);
    assertThat(apply(example.replace(old, edited), "--dry-run").out()).contains("matches the file");
  }

  @Test
  void renewsACertificateBeforeItEndsAndTheOldOneCanBeRevokedAlone() throws IOException {
    owner
        .run(
            "client issue --write /secrets --lifetime 100d --name billing --out",
            dir.resolve("old"))
        .succeeded();
    assertThat(apply(example).succeeded().out()).contains("+ client billing");
    assertThat(dir.resolve("issued/billing.client/key.pem")).exists();

    String old = owner.state().clients().certificates().get(0).serial();
    String revoke = "client revoke --skip zk1,zk2,zk3 --serial " + old.toUpperCase(Locale.ROOT);
    assertThat(owner.run(revoke + " --name reports").failed().err()).contains("has no certificate");
    owner.run(revoke + " --name billing").succeeded();
    assertThat(owner.state().clients().certificates())
        .extracting(each -> each.name() + " " + each.revoked())
        .containsExactly("billing true", "billing false", "reports false");
    assertThat(apply(example, "--dry-run").out()).contains("matches the file");
  }

  @Test
  void saysAllThatTheCommandsCanAsOneChange() throws IOException {
    String settings =
        """
        ledger: on
        after-crash: trust-hosts
        min-tls: 1.3
        certificate-lifetime: 2d
        client-lifetime: 30d
        clients: [app]
        policy: {clients: {app: {read: /}}}
        trust: {tcb-list: early, min-tcb-evaluation: 29, auth-schemes: [sasl]}
        """;
    apply(settings).succeeded();

    assertThat(owner.audited("change"))
        .containsOnlyOnce("apply")
        .doesNotContain("client issue app");
    OwnerState state = owner.state();
    assertThat(state.requiresTls13()).isTrue();
    assertThat(state.afterCrash()).contains(AfterCrash.TRUST_HOSTS);
    assertThat(state.certificateLifetime()).hasDays(2);
    assertThat(state.trust().minTcbEvaluation()).isEqualTo(29);
    assertThat(state.trust().tcbList()).isEqualTo(TcbList.EARLY);
    assertThat(state.authSchemes()).containsExactly("sasl");
    assertThat(state.clients().certificates().get(0).notAfter())
        .isLessThan(Instant.now().plus(Duration.ofDays(31)).getEpochSecond());
    assertThat(owner.run("status").out()).containsPattern("Ledger: +enabling");
    assertThat(apply(settings.replace("29", "28")).succeeded().out()).contains("matches the file");

    apply("ledger: off").succeeded();
    assertThat(owner.run("status").out()).containsPattern("Ledger: +off");
    assertThat(apply("min-tls: 1.1").failed().err()).contains("line 1", "1.2 or 1.3");
  }

  @Test
  void aKeyThatIsLeftOutStays() throws Exception {
    apply(example).succeeded();
    new Openssl(dir).root("corp", "rsa:2048");
    assertThat(apply("cas: {corp: corp.pem}").succeeded().out()).contains("+ CA corp");
    OwnerState state = owner.state();
    assertThat(state.roster().names()).hasSize(3);
    assertThat(state.policy().audit()).containsExactly("/secrets");
    owner.run("client revoke --ca corp --subject CN=thief --skip zk1,zk2,zk3").succeeded();
    assertThat(apply("cas: {renamed: corp.pem}").failed().err()).contains("belongs with \"corp\"");
    assertThat(apply("cas: []").succeeded().out()).contains("- CA corp");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "replicas: | replica: | line 2: unknown key",
        "[zk2.example.org] | [zk2.example.org:2181] | line 4",
        "[billing, reports] | [billing, reports, idle] | would have no right",
        "[billing, reports] | [billing] | unknown client 'reports'",
        "[billing, reports] | [billing, reports, ../up] | line 8",
        "[billing, reports] | billing, reports | line 8: 'billing, reports' is not one plain name",
        "[billing, reports] | [billing reports] | line 8: 'billing reports' is not one plain name",
        "[billing, reports] | \"billing, reports\" | line 8: 'billing, reports' is not one plain",
        "[billing, reports] | [billing, -reports] | line 8: '-reports' is not one plain name",
        "[billing, reports] | [billing, \u201creports\u201d] | is not one plain name",
        "[billing, reports] | [billing, rep\u200borts] | line 8: there is an unseen character",
        "[billing, reports] | '' | line 8: a value is missing",
        "[billing, reports] | None | line 8: a value is missing",
        "builds: [ | builds: # | line 7: a value is missing",
        "audit: [/secrets] | audit: [secrets] | line 13: bad path"
      })
  void aMistakeChangesNothing(String old, String edited, String cause) throws IOException {
    assertThat(apply(example.replace(old, edited)).failed().err()).contains(cause);
    assertThat(owner.state().serial()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "id: 2 | id: 1 | the id 1 is given twice",
        "id: 2 | id: 0 | from 1 to 254",
        "id: 2, | '' | expected an id and hosts",
        "[zk2.example.org] | [zk1.example.org] | port 2181 of zk1.example.org is given twice",
        "[zk2.example.org] | ['*.example.org'] | a name that the others can dial",
        "id: 2 | id: 2, ports: [2181] | the ports for clients, the quorum and elections",
        "id: 2 | id: 2, backend: tdx | expected the backend",
        "{id: 2, hosts: [zk2.example.org]} | [zk2.example.org] | give every replica an id, or none"
      })
  void aMistakeInTheFileOfInitWritesNoHostFolder(String old, String edited, String cause)
      throws IOException {
    String template = Files.readString(dir.resolve("cluster.yaml"));
    assertThat(apply(template.replace(old, edited)).failed().err()).contains("line 11", cause);
    assertThat(dir.resolve("issued")).doesNotExist();
  }

  @Test
  void onlyHostsWhoseFolderHasChangedNeedItAgain() throws IOException {
    String template = Files.readString(dir.resolve("cluster.yaml"));
    assertThat(apply(template).succeeded().out()).contains("zk1.host", "zk2.host", "zk3.host");
    String key = Files.readString(dir.resolve("issued/zk1.host/quorum.pem"));

    String moved = template.replace("id: 2", "id: 2, ports: [2281, 2888, 3888]");
    assertThat(apply(moved).succeeded().out()).contains("zk2.host").doesNotContain("zk1.host");
    assertThat(dir.resolve("issued/zk2.host/zoo.cfg")).content().contains("clientPort=2281");
    assertThat(dir.resolve("issued/zk2.host/quorum.pem")).hasContent(key);
  }

  private Outcome apply(String text, String... options) throws IOException {
    Path file = Files.writeString(dir.resolve("cluster.yaml"), text);
    return owner.run(("apply " + String.join(" ", options)).strip(), file);
  }
}

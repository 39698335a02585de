package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.evidence.TestService;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/** An owner at the command line judges quotes under a test CA, with a service on loopback. */
class PatchLevelTest {
  @TempDir Path dir;
  private final TestService service = new TestService();
  private final AutoCloseable root = TestRoot.trust(service.platform.root.certificate());
  private final TestEnclave enclave = new TestEnclave();
  private Owner owner;
  private Enrolment enrolment;

  PatchLevelTest() throws Exception {}

  @BeforeEach
  void enrol() throws Exception {
    owner = new Owner(dir.resolve("owner"));
    owner.run("init --insecure-no-passphrase").succeeded();
    owner
        .run("trust add --measurement", enclave.measurement, "--platform", TestPlatform.PPID)
        .succeeded();
    enrolment = Enrolment.read(owner.enrol("zk1"));
    enclave.ownerKey = enrolment.ownerKey();
    // The first request has no challenge to answer, and only fetches one.
    provision().failed();
  }

  @AfterEach
  void stop() throws Exception {
    root.close();
    service.close();
  }

  @Test
  void theCommandsThatRefusalsNameLeadToAGrant() throws Exception {
    service.hasRootCaCrl = false;
    service.platform.status = "SWHardeningNeeded";
    service.platform.advisories = List.of("INTEL-SA-00615");
    Path folder = Files.createDirectory(dir.resolve("collateral"));
    owner.run("trust set --collateral", folder).succeeded();

    String[] fetch = offered(provision());
    assertThat(fetch).startsWith("collateral", "fetch", "--from");
    // In place of Intel's address, which no test may contact.
    fetch[3] = service.url().toString();
    assertThat(Cli.run((Object[]) fetch).succeeded().out())
        .contains("FMSPC " + TestPlatform.FMSPC + ": TCB evaluation 21");

    assertThat(Cli.run((Object[]) offered(provision())).succeeded().err()).isEmpty();
    provision().succeeded();
    assertThat(owner.status("zk1").get("tcbStatus").getAsString()).isEqualTo("SWHardeningNeeded");
  }

  @Test
  void loadValueInjectionIsRefusedUntilTheOwnerOverridesAWarning() throws Exception {
    service.platform.status = "SWHardeningNeeded";
    service.platform.advisories = List.of("INTEL-SA-00334", "INTEL-SA-00615");
    owner.run("trust set --collateral", service.url()).succeeded();
    owner.run("trust add --tcb-status SWHardeningNeeded --advisory INTEL-SA-00615").succeeded();
    assertThat(provision().failed().err())
        .contains("NOT safe under INTEL-SA-00334")
        .doesNotContain("trust add");
    assertThat(owner.run("trust add --advisory intel-sa-00334").succeeded().err())
        .contains("WARNING", "NOT safe under INTEL-SA-00334");
    provision().succeeded();
  }

  @Test
  void theStandardListIsBelowTheFloorOfANewCluster() throws Exception {
    owner.run("trust set --collateral", service.url()).succeeded();
    provision().succeeded();
    assertShown("early", "at least 20, last seen 21");

    owner.run("trust set --tcb-list Standard").succeeded();
    assertThat(provision().failed().err()).contains("is 17, below the floor of 20");

    owner.run("trust set --min-tcb-evaluation 0").succeeded();
    provision().succeeded();
    assertShown("standard", "no floor, last seen 17");

    owner.run("trust set --min-tcb-evaluation 21 --skip zk1").succeeded();
    assertShown("at least 21, last seen 17", "gets no bundle");
    assertThat(owner.status("zk1").get("tcbEvaluation").getAsInt()).isEqualTo(17);
  }

  private void assertShown(String... words) {
    assertThat(owner.run("status").succeeded().out()).contains(words);
    assertThat(owner.run("trust show").succeeded().out()).contains(words);
  }

  /** The words of the command that a refusal ends with. */
  private String[] offered(Outcome refusal) {
    return refusal
        .failed()
        .err()
        .replaceFirst("(?s).*'securekeeper ([^']*)'.*", "$1")
        .replace(" DIR ", " " + owner.dir + " ")
        .split(" ", -1);
  }

  private Outcome provision() throws Exception {
    Path answer = dir.resolve("answer");
    if (Files.exists(answer)) {
      enclave.nonce = Answer.decode(ByteBuffer.wrap(Files.readAllBytes(answer))).nonce();
    }
    Request request =
        Request.of(
            Protocol.VERSION,
            HexFormat.of().formatHex(enrolment.clusterId()),
            "zk1",
            enclave.measurement,
            Holding.NOTHING,
            enclave.withHybridKey(enclave.evidence(service.platform)));
    Path file = dir.resolve("request");
    PrivateFiles.write(file, ByteBuffer.wrap(request.encode()), enrolment.credential());
    return owner.run("provision --request", file, "--out", answer);
  }
}

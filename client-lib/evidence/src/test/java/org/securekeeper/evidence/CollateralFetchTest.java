package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.securekeeper.evidence.TestPlatform.FMSPC;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.evidence.CollateralFetch.Family;

@Timeout(60)
class CollateralFetchTest {
  @TempDir Path folder;
  private final TestService service = new TestService();
  private final AutoCloseable root = TestRoot.trust(service.platform.root.certificate());

  CollateralFetchTest() throws Exception {}

  @AfterEach
  void stop() throws Exception {
    root.close();
    service.close();
  }

  @Test
  void fillsAFolderThatVerifiesAQuoteAndRenewsIt() throws Exception {
    service.hasRootCaCrl = false;
    assertThat(fill(TcbList.STANDARD, "00:AA:BB:CC:00:00"))
        .extracting(Family::fmspc)
        .containsExactly(FMSPC);
    assertThat(verifiedEvaluation()).isEqualTo(17);

    Files.move(folder.resolve("tcb-" + FMSPC + ".json"), folder.resolve("tcb-00AABBCC0000.json"));
    assertThat(fill(TcbList.EARLY)).extracting(Family::tcbEvaluation).containsExactly(21L);
    assertThat(verifiedEvaluation()).isEqualTo(21);
    assertThat(folder.toFile().list()).hasSize(5);
    Evidence evidence = Evidence.parse(new TestEnclave().evidence(service.platform));
    assertThat(QuotedPlatform.assess(evidence, CollateralSource.files(folder), TcbList.EARLY))
        .extracting("status", "evaluation")
        .containsExactly("UpToDate", 21L);
  }

  @Test
  void leavesAFolderThatWorksAloneUnlessAllIsWell() throws Exception {
    fill(TcbList.EARLY, FMSPC);
    byte[] before = Files.readAllBytes(folder.resolve("root.crl"));
    assertThatIOException()
        .isThrownBy(() -> fill(TcbList.STANDARD))
        .withMessageContaining("holds the newer 21");
    assertThatIOException()
        .isThrownBy(() -> fill(TcbList.EARLY, "ffffffffffff"))
        .withMessageContainingAll("fmspc=ffffffffffff", "HTTP 404");
    service.platform.tcbInfoEnds = TestCa.YESTERDAY;
    assertThatIOException().isThrownBy(() -> fill(TcbList.EARLY)).withMessageContaining("expired");
    service.tcbInfoForm = json -> "<html>Sign in</html>".getBytes(UTF_8);
    assertThatIOException()
        .isThrownBy(() -> fill(TcbList.EARLY))
        .withMessageContaining("expected JSON with tcbInfo");
    assertThat(folder.resolve("root.crl")).hasBinaryContent(before);
    assertThat(verifiedEvaluation()).isEqualTo(21);
  }

  @Test
  void needsAFamilyThatIsOne() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> fill(TcbList.STANDARD))
        .withMessageContaining("--fmspc");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> fill(TcbList.STANDARD, "../../x"))
        .withMessageContaining("12 hex digits");
    assertThat(service.requests).isEmpty();
  }

  private List<Family> fill(TcbList list, String... fmspcs) throws Exception {
    return CollateralFetch.fill(folder, service.url(), List.of(fmspcs), list);
  }

  private long verifiedEvaluation() throws Exception {
    TestEnclave enclave = new TestEnclave();
    TrustPolicy policy =
        TrustPolicy.forHardware()
            .withMeasurements(List.of(enclave.measurement))
            .withPlatforms(List.of(TestPlatform.PPID));
    return new EvidenceVerifier(policy, CollateralSource.files(folder))
        .verify(Evidence.parse(enclave.evidence(service.platform)), enclave.ownerKey, enclave.nonce)
        .tcbEvaluation()
        .orElseThrow();
  }
}

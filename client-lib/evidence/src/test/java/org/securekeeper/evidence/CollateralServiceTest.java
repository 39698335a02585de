package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.securekeeper.evidence.Refusals.assertRefused;

import java.net.URI;
import java.net.URLEncoder;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Collateral from services that differ, fail or hang. All of them are on loopback. */
@Timeout(60)
class CollateralServiceTest {
  private final TestService service = new TestService();
  private final TestEnclave enclave = new TestEnclave();
  private volatile Instant now = Instant.EPOCH;
  // Longer than the test's own limit, so a check that waits for a hanging service fails the test.
  private CollateralSource source = source("", Duration.ofMinutes(2));
  private TrustPolicy policy =
      TrustPolicy.forHardware()
          .withMeasurements(List.of(TestEnclave.MEASUREMENT))
          .withPlatforms(List.of(TestPlatform.PPID));

  CollateralServiceTest() throws Exception {}

  @AfterEach
  void stop() {
    service.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "/sgx/certification/v4/", "/sgx/certification/v3"})
  void takesTheAddressAsIntelsConfigFilesSpellIt(String path) throws Exception {
    source = source(path, CollateralApi.TIMEOUT);
    assertThat(verify(true).tcbEvaluation()).contains(17L);
    assertThat(service.requests).contains("rootcacrl").doesNotContain("/TestRootCA.der");
  }

  @Test
  void asksForTheListThatThePolicyChose() throws Exception {
    policy = policy.withMinTcbEvaluation(21);
    assertRefused(Check.COLLATERAL, "only the early one will do", () -> verify(true));
    policy = policy.withTcbList(TcbList.EARLY);
    assertThat(verify(true).tcbEvaluation()).contains(21L);
  }

  @Test
  void withoutRootcacrlItGoesToTheTrustedRootsDistributionPoint() throws Exception {
    service.hasRootCaCrl = false;
    assertThat(verify(true).tcbStatus()).contains("UpToDate");
    assertThat(service.requests).endsWith("rootcacrl", "/TestRootCA.der");
  }

  @Test
  void aDistributionPointInAServicesOwnChainIsNotFollowed() throws Exception {
    try (TestService stranger = new TestService()) {
      stranger.hasRootCaCrl = false;
      source = CollateralSource.service(stranger.url());
      assertRefused(Check.QUOTE, "certificate chain", () -> verify(true));
      assertThat(stranger.requests).doesNotContain("/TestRootCA.der");
      assertThat(service.requests).containsExactly("/TestRootCA.der");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"old header", "plus", "bare spaces", "hex list", "PEM list"})
  void servicesDifferInHeadersAndEncodings(String way) throws Exception {
    switch (way) {
      case "old header" -> service.issuerHeader = "sgx-tcb-info-issuer-chain";
      case "plus" -> service.escaping = pem -> URLEncoder.encode(pem, UTF_8);
      case "bare spaces" -> service.escaping = pem -> pem.replace("\n", "%0A");
      case "hex list" -> service.pckCrlForm = TestService::hex;
      default ->
          service.pckCrlForm =
              der ->
                  "-----BEGIN X509 CRL-----\n%s\n-----END X509 CRL-----\n"
                      .formatted(Base64.getMimeEncoder().encodeToString(der))
                      .getBytes(UTF_8);
    }
    assertThat(verify(true).tcbStatus()).contains("UpToDate");
  }

  @Test
  void aCacheWithExpiredTcbInfoIsNamedWithTheWayOn() {
    service.platform.tcbInfoEnds = TestCa.YESTERDAY;
    assertThat(assertThrows(EvidenceRefusedException.class, () -> verify(true)))
        .hasMessageContainingAll(
            "TCB info from " + service.url() + " expired at " + TestCa.YESTERDAY,
            "Use Intel's own service",
            "collateral fetch");
  }

  @ParameterizedTest
  @CsvSource({"302, No redirect", "404, works offline", "502, cannot reach Intel", "503, busy"})
  void aFailureIsExplainedAndSoonForgotten(int status, String words) throws Exception {
    service.failure = status;
    assertRefused(Check.COLLATERAL, words, () -> verify(true));
    service.failure = 0;
    assertRefused(Check.COLLATERAL, "HTTP " + status, () -> verify(false));
    assertThat(service.requests).hasSize(1);
    now = now.plus(CollateralService.KEEP_FAILURE);
    assertThat(verify(true).tcbStatus()).contains("UpToDate");
  }

  @Test
  void anAnswerIsLimitedInLengthAndTime() {
    service.tcbInfoForm = json -> new byte[TextFile.MAX_BYTES + 1];
    assertRefused(Check.COLLATERAL, "longer than 4 MiB", () -> verify(true));
    service.gate = new CompletableFuture<>();
    source = source("", Duration.ofMillis(50));
    assertRefused(Check.COLLATERAL, "no whole answer", () -> verify(true));
  }

  @Test
  void keepsAnswersAndOutlastsAnOutageButNotARevocation() throws Exception {
    verify(true);
    verify(true);
    assertThat(service.requests).hasSize(4);
    service.failure = 503;
    now = now.plus(CollateralService.KEEP);
    assertThat(verify(true).tcbStatus()).contains("UpToDate");
    assertThat(service.requests).hasSize(5);
    service.failure = 0;
    service.platform.pckRevoked = true;
    now = now.plus(CollateralService.KEEP);
    assertRefused(Check.QUOTE, "Revoked", () -> verify(true));
  }

  @Test
  void aHandshakeDoesNotWaitForTheFirstDownloadNorForALaterOne() throws Exception {
    service.gate = new CompletableFuture<>();
    assertThat(pending()).isNotDone();
    CompletableFuture<?> arrival = pending();
    service.gate.complete(null);
    arrival.get();
    assertThat(verify(false).tcbStatus()).contains("UpToDate");
    assertThat(service.requests).hasSize(4);

    service.gate = new CompletableFuture<>();
    now = now.plus(CollateralService.KEEP);
    assertThat(verify(false).tcbStatus()).contains("UpToDate");
  }

  @Test
  void anExpiredCopyIsNoVerdictWhileANewOneIsOnItsWay() throws Exception {
    service.platform.tcbInfoEnds = TestCa.YESTERDAY;
    assertRefused(Check.COLLATERAL, "expired", () -> verify(true));
    service.platform.tcbInfoEnds = TestCa.TOMORROW;
    service.gate = new CompletableFuture<>();
    now = now.plus(CollateralService.KEEP);
    CompletableFuture<?> arrival = pending();
    service.gate.complete(null);
    arrival.get();
    assertThat(verify(false).tcbStatus()).contains("UpToDate");
  }

  private CompletableFuture<?> pending() {
    return assertThrows(EvidenceRefusedException.class, () -> verify(false))
        .pending()
        .orElseThrow()
        .toCompletableFuture();
  }

  private CollateralSource source(String path, Duration timeout) {
    return new CollateralService(
        new CollateralApi(URI.create(service.url() + path), timeout), () -> now);
  }

  private VerifiedEvidence verify(boolean wait) throws Exception {
    Root root = TestRoot.of(service.platform.root.certificate());
    return new EvidenceVerifier(policy, new DcapQuotes(source, Clock.systemUTC(), root), wait)
        .verify(
            Evidence.parse(enclave.evidence(service.platform)), enclave.ownerKey, enclave.nonce);
  }
}

package org.securekeeper.evidence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.securekeeper.evidence.Refusals.assertRefused;
import static org.securekeeper.evidence.TestCa.YESTERDAY;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Quotes under a test CA go through the native verifier, each wrong in just one way. */
class HardwareEvidenceTest {
  private static final int SGX = 3;
  private static final int MEASUREMENT_IN_QUOTE = 48 + 64;

  @TempDir Path collateral;
  private final TestPlatform platform = new TestPlatform();
  private final TestEnclave enclave = new TestEnclave();
  private final byte[] ownerKey = enclave.ownerKey;
  private final byte[] challenge = enclave.nonce;
  private TrustPolicy policy =
      TrustPolicy.forHardware()
          .withMeasurements(List.of(TestEnclave.MEASUREMENT))
          .withPlatforms(List.of(TestPlatform.PPID));

  HardwareEvidenceTest() throws Exception {}

  @Test
  void acceptsAGoodQuoteAndHandsOutItsKeys() throws Exception {
    VerifiedEvidence verified = attest();
    assertThat(verified.backend()).isEqualTo("sgx");
    assertThat(verified.measurement()).isEqualTo(TestEnclave.MEASUREMENT);
    assertThat(verified.tcbStatus()).contains("UpToDate");
    assertThat(verified.platform()).contains(TestPlatform.PPID);
    assertThat(verified.reportData()).isEqualTo(enclave.reportData());
    assertThat(verified.tlsKey()).isEqualTo(enclave.tls.getPublic());
  }

  @Test
  void thePublicVerifierTrustsNoTestRootEvenIfTheCollateralCarriesIt() throws Exception {
    Evidence evidence = Evidence.parse(enclave.encode(SGX, quote()));
    EvidenceVerifier production = new EvidenceVerifier(policy, CollateralSource.files(collateral));
    assertRefused(
        Check.COLLATERAL, "root CA CRL", () -> production.verify(evidence, ownerKey, challenge));
  }

  @Test
  void refusesAQuoteFromAnotherRootNextToGoodCollateral() throws Exception {
    quote();
    byte[] foreign = new TestPlatform().quote(enclave.measurement, enclave.reportData());
    assertRefused(Check.QUOTE, "certificate chain", () -> verify(foreign));
  }

  @Test
  void refusesAWrongMeasurement() {
    enclave.measurement = "ab".repeat(32);
    assertRefused(Check.MEASUREMENT, enclave.measurement, this::attest);
  }

  @Test
  void refusesAMeasurementThatWasWrittenIntoTheQuote() throws Exception {
    enclave.measurement = "5f" + TestEnclave.MEASUREMENT.substring(2);
    byte[] quote = quote();
    quote[MEASUREMENT_IN_QUOTE] = 0x5e;
    assertRefused(Check.QUOTE, "signature is invalid", () -> verify(quote));
  }

  @Test
  void refusesADebugEnclaveUnderEveryPolicy() {
    platform.launch = report -> report.putLong(48, 7);
    assertRefused(Check.DEBUG, "debug mode", this::attest);
    policy = TrustPolicy.insecureAllowSoftware().withMeasurements(policy.measurements());
    assertRefused(Check.DEBUG, "debug mode", this::attest);
  }

  /** The offsets are those of Intel's sgx_report_body_t. */
  @ParameterizedTest
  @CsvSource({
    "48, 0x04, no initialisation",
    "48, 0x01, 32-bit mode",
    "48, 0x0d, flags 0xd",
    "48, 0x15, the provisioning key",
    "48, 0x25, the launch key",
    "48, 0x45, CET",
    "48, 0x85, key separation",
    "49, 0x04, AEX-Notify",
    "54, 0x01, flags 0x1000000000005",
    "55, 0x80, flags 0x8000000000000005",
    "56, 0x03, XFRM 0x3 in",
    "56, 0xff, XFRM 0xff",
    "57, 0x02, XFRM 0x2e7",
    "58, 0x06, XFRM 0x600e7",
    "63, 0x80, XFRM 0x80000000000000e7",
    "16, 0x00, MISCSELECT 0x0",
    "16, 0x03, MISCSELECT 0x3",
    "20, 0x01, CET or KSS",
    "32, 0x01, CET or KSS",
    "47, 0x01, CET or KSS",
    "192, 0x01, CONFIGID",
    "255, 0x01, CONFIGID",
    "260, 0x01, CET or KSS",
    "304, 0x01, CET or KSS",
    "319, 0x01, CET or KSS"
  })
  void refusesOurImageLaunchedAnyOtherWay(int offset, int value, String words) {
    platform.launch = report -> report.put(offset, (byte) value);
    assertRefused(Check.ATTRIBUTES, words, this::attest);
    policy = policy.withInsecureSoftware();
    assertRefused(Check.ATTRIBUTES, words, this::attest);
  }

  @Test
  void acceptsAMachineWithoutAvx512AndAnySigner() throws Exception {
    platform.launch = report -> report.putLong(56, 7).putLong(128, -1).putInt(256, -1);
    assertThat(attest().measurement()).isEqualTo(TestEnclave.MEASUREMENT);
  }

  @Test
  void aFloorRefusesAnOlderListInEitherDocument() throws Exception {
    assertThat(attest().tcbEvaluation()).contains(17L);
    policy = policy.withMinTcbEvaluation(18).withAdvisories(List.of()).withInsecureSoftware();
    platform.tcbEvaluation = 18;
    assertRefused(Check.COLLATERAL, "number is 17, below the floor of 18", this::attest);
    platform.qeEvaluation = 19;
    assertThat(attest().tcbEvaluation()).contains(18L);
    platform.tcbEvaluation = 17;
    assertRefused(Check.COLLATERAL, "number is 17, below the floor of 18", this::attest);
  }

  @Test
  void aCommonServerIsRefusedWithTheCommandThatAcceptsIt() throws Exception {
    platform.status = "SWHardeningNeeded";
    platform.advisories = List.of("INTEL-SA-00615");
    String advice =
        "safe under INTEL-SA-00615. To accept that, run 'securekeeper trust add --owner DIR --tcb-status SWHardeningNeeded --advisory INTEL-SA-00615";
    assertRefused(Check.TCB, advice, this::attest);
    policy = policy.withTcbStatuses(List.of(platform.status));
    assertRefused(Check.ADVISORY, advice, this::attest);
    policy = policy.withAdvisories(platform.advisories);
    assertThat(attest().advisories()).isEqualTo(platform.advisories);
  }

  @ParameterizedTest
  @CsvSource({
    "SWHardeningNeeded, INTEL-SA-00334, NOT safe under INTEL-SA-00334 (load value injection",
    "UpToDate, INTEL-SA-00334, NOT safe under INTEL-SA-00334",
    "SWHardeningNeeded, INTEL-SA-99999, not known to be safe under INTEL-SA-99999",
    "ConfigurationAndSWHardeningNeeded, INTEL-SA-00657, hyper-threading",
    "OutOfDate, INTEL-SA-00657, update the machine's firmware"
  })
  void noCommandIsOfferedForWhatThisBuildDoesNotAnswer(String status, String id, String words) {
    platform.status = status;
    platform.advisories = List.of("INTEL-SA-00615", id);
    assertThat(assertThrows(EvidenceRefusedException.class, this::attest))
        .hasMessageContaining(words)
        .hasMessageNotContaining("trust add");
  }

  @Test
  void namesTheMachineOfAQuoteWithoutCollateral() throws Exception {
    String other = "77".repeat(16);
    assertThat(QuotedPlatform.of(Evidence.parse(enclave.evidence(platform.sibling(other)))))
        .isEqualTo(new QuotedPlatform(other, TestPlatform.FMSPC, "processor"));
  }

  @Test
  void refusesAStalePlatformUntilItsStatusIsAccepted() throws Exception {
    platform.cpuSvn--;
    assertRefused(Check.TCB, "OutOfDate", this::attest);
    policy = policy.withTcbStatuses(List.of("outofdate"));
    assertThat(attest().tcbStatus()).contains("OutOfDate");
    platform.cpuSvn--;
    assertRefused(Check.TCB, "No matching TCB level", this::attest);
  }

  @Test
  void refusesAStaleQuotingEnclave() {
    platform.qeSvn--;
    assertRefused(Check.TCB, "OutOfDate", this::attest);
    platform.qeSvn--;
    assertRefused(Check.TCB, "below minimum", this::attest);
  }

  @Test
  void refusesARevokedTcbWhichNoPolicyCanAccept() {
    platform.status = "Revoked";
    assertRefused(Check.TCB, "Revoked", this::attest);
    assertThrows(IllegalArgumentException.class, () -> policy.withTcbStatuses(List.of("Revoked")));
  }

  @Test
  void refusesARevokedPlatformCertificate() {
    platform.pckRevoked = true;
    assertRefused(Check.QUOTE, "Revoked", this::attest);
  }

  @Test
  void refusesAnotherQuotingEnclave() {
    platform.qeSigner = "11".repeat(32);
    assertRefused(Check.QUOTE, "QE MRSIGNER", this::attest);
  }

  @Test
  void everyAdvisoryMustBeAccepted() throws Exception {
    platform.advisories = List.of("INTEL-SA-00001", "INTEL-SA-00002");
    policy = policy.withAdvisories(List.of("intel-sa-00001"));
    assertRefused(Check.ADVISORY, "[INTEL-SA-00002]", this::attest);
    policy = policy.withAdvisories(platform.advisories);
    assertThat(attest().advisories()).isEqualTo(platform.advisories);
  }

  @Test
  void refusesExpiredTcbInfo() {
    platform.tcbInfoEnds = YESTERDAY;
    assertRefused(
        Check.COLLATERAL, "TCB info from the folder " + collateral + " expired at", this::attest);
  }

  @Test
  void refusesAnExpiredQuotingEnclaveIdentity() {
    platform.qeIdentityEnds = YESTERDAY;
    assertRefused(Check.COLLATERAL, "the QE identity from", this::attest);
  }

  @Test
  void refusesAnExpiredRevocationList() {
    platform.crlEnds = YESTERDAY;
    assertRefused(Check.COLLATERAL, "the PCK revocation list from", this::attest);
  }

  @Test
  void refusesEditedTcbInfo() throws Exception {
    platform.cpuSvn--;
    byte[] quote = quote();
    Path file = collateral.resolve("tcb-" + TestPlatform.FMSPC + ".json");
    Files.writeString(file, Files.readString(file).replace("OutOfDate", "UpToDate"));
    assertRefused(Check.COLLATERAL, "Signature is invalid", () -> verify(quote));
  }

  @Test
  void refusesAnUnknownPlatform() {
    platform.ppid = "77".repeat(16);
    assertRefused(Check.PLATFORM, platform.ppid, this::attest);
    policy = policy.withPlatforms(List.of());
    assertRefused(Check.PLATFORM, platform.ppid, this::attest);
  }

  @Test
  void aClientChecksThePlatformOnlyIfItListsAny() throws Exception {
    platform.ppid = "77".repeat(16);
    byte[] evidence = enclave.encode(SGX, quote());
    X509Certificate certificate =
        TestCa.root("Server CA")
            .issue("r1", enclave.tls.getPublic(), TestCa.TOMORROW, TestEnclave.extension(evidence));
    assertRefused(Check.PLATFORM, platform.ppid, () -> verifier().verify(certificate, ownerKey));
    policy = policy.withPlatforms(List.of());
    assertThat(verifier().verify(certificate, ownerKey).platform()).contains(platform.ppid);
  }

  @Test
  void aClientIsToldTheCallsThatAcceptASafeAdvisory() throws Exception {
    platform.status = "SWHardeningNeeded";
    platform.advisories = List.of("INTEL-SA-00615");
    X509Certificate certificate =
        TestCa.root("Server CA")
            .issue(
                "r1",
                enclave.tls.getPublic(),
                TestCa.TOMORROW,
                TestEnclave.extension(enclave.encode(SGX, quote())));
    assertRefused(
        Check.TCB,
        ".withTcbStatuses(List.of(\"UpToDate\", \"SWHardeningNeeded\")).withAdvisories(List.of(\"INTEL-SA-00615\"))",
        () -> verifier().verify(certificate, ownerKey));
  }

  @Test
  void refusesAReplayWithItsOldNonceOrWithTheNewOneWrittenIn() throws Exception {
    enclave.nonce = TestEnclave.filled(9);
    byte[] old = quote();
    assertRefused(Check.NONCE, "replay", () -> verify(old));
    enclave.nonce = challenge;
    assertRefused(Check.REPORT_DATA, "nonce", () -> verify(old));
  }

  @Test
  void refusesASwappedHybridKey() throws Exception {
    byte[] quote = quote();
    enclave.hybridKey = new TestEnclave().hybridKey;
    assertRefused(Check.REPORT_DATA, "keys", () -> verify(quote));
  }

  @Test
  void refusesASwappedTlsKey() throws Exception {
    byte[] quote = quote();
    enclave.tls = TestCa.ecKeys("secp256r1");
    assertRefused(Check.REPORT_DATA, "keys", () -> verify(quote));
  }

  @Test
  void refusesAnEnclaveOfAnotherOwner() {
    enclave.ownerKey = TestEnclave.filled(9);
    assertRefused(Check.OWNER_KEY, "09".repeat(32), this::attest);
  }

  @Test
  void refusesCutQuotesAndUnsignedProofsThatClaimHardware() throws Exception {
    byte[] quote = quote();
    for (int length = 0; length < quote.length; length += 37) {
      byte[] cut = Arrays.copyOf(quote, length);
      assertRefused(Check.FORMAT, "quote", () -> verify(cut));
    }
    assertRefused(Check.FORMAT, "quote", () -> verify(enclave.unsignedProof()));
  }

  private VerifiedEvidence attest() throws Exception {
    return verify(quote());
  }

  private byte[] quote() throws Exception {
    byte[] quote = platform.quote(enclave.measurement, enclave.reportData());
    platform.publish(collateral);
    return quote;
  }

  private VerifiedEvidence verify(byte[] quote) throws Exception {
    return verifier().verify(Evidence.parse(enclave.encode(SGX, quote)), ownerKey, challenge);
  }

  private EvidenceVerifier verifier() throws Exception {
    Root root = TestRoot.of(platform.root.certificate());
    return new EvidenceVerifier(
        policy, new DcapQuotes(CollateralSource.files(collateral), Clock.systemUTC(), root), true);
  }
}

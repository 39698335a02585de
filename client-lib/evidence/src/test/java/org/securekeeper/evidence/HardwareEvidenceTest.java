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
    assertThat(verified.hpkeKey()).isEqualTo(enclave.hpkeKey);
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
    platform.debug = true;
    assertRefused(Check.DEBUG, "debug mode", this::attest);
    policy = TrustPolicy.insecureAllowSoftware().withMeasurements(policy.measurements());
    assertRefused(Check.DEBUG, "debug mode", this::attest);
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
    assertRefused(Check.COLLATERAL, "TCBInfo expired", this::attest);
  }

  @Test
  void refusesAnExpiredQuotingEnclaveIdentity() {
    platform.qeIdentityEnds = YESTERDAY;
    assertRefused(Check.COLLATERAL, "QE Identity expired", this::attest);
  }

  @Test
  void refusesAnExpiredRevocationList() {
    platform.crlEnds = YESTERDAY;
    assertRefused(Check.COLLATERAL, "Expired", this::attest);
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
  void refusesAReplayWithItsOldNonceOrWithTheNewOneWrittenIn() throws Exception {
    enclave.nonce = TestEnclave.filled(9);
    byte[] old = quote();
    assertRefused(Check.NONCE, "replay", () -> verify(old));
    enclave.nonce = challenge;
    assertRefused(Check.REPORT_DATA, "nonce", () -> verify(old));
  }

  @Test
  void refusesASwappedHpkeKey() throws Exception {
    byte[] quote = quote();
    enclave.hpkeKey = TestEnclave.filled(9);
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
    byte[] root = platform.root.certificate().getEncoded();
    return new EvidenceVerifier(
        policy, new DcapQuotes(CollateralSource.files(collateral), Clock.systemUTC(), root));
  }
}

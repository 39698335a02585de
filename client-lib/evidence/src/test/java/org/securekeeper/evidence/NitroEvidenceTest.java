package org.securekeeper.evidence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.securekeeper.evidence.Refusals.assertRefused;
import static org.securekeeper.evidence.TestNsm.days;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each refusal of Nitro's evidence, with a document that is wrong in just that way. */
class NitroEvidenceTest {
  private final List<byte[]> image = Stream.of("a0", "a1", "a2").map(it -> pcr(it)).toList();
  private final TestNsm nsm = new TestNsm(image);
  private final TestEnclave enclave = new TestEnclave();
  private final String measurement = measure(image);
  private TrustPolicy policy =
      TrustPolicy.forHardware()
          .withMeasurements(List.of(measurement))
          .withPlatforms(List.of(TestNsm.INSTANCE));

  NitroEvidenceTest() throws Exception {}

  @Test
  void aGoodDocumentNamesItsImageAndItsInstance() throws Exception {
    VerifiedEvidence verified = asOwner();
    assertThat(verified.backend()).isEqualTo("nitro");
    assertThat(verified.measurement()).isEqualTo(measurement);
    assertThat(verified.platform()).contains(TestNsm.INSTANCE);
    assertThat(verified.tcbStatus()).isEmpty();
    assertThat(asClient().tlsKey()).isEqualTo(enclave.tls.getPublic());
  }

  @Test
  void anInstanceIsListedByItsIdOrItsPcr() throws Exception {
    String pcr = HexFormat.of().formatHex(nsm.pcrs.get(4));
    policy = policy.withPlatforms(List.of(pcr));
    assertThat(asOwner().platform()).contains(pcr);
    assertThat(TrustPolicy.platform(" I-0123456789ABCDEF0\r")).isEqualTo(TestNsm.INSTANCE);
    assertThatIllegalArgumentException().isThrownBy(() -> TrustPolicy.platform("i-0123"));
  }

  @Test
  void anotherInstance() {
    policy = policy.withPlatforms(List.of("i-0123456789abcdef1"));
    assertRefused(Check.PLATFORM, "is not trusted", this::asOwner);
    assertRefused(Check.PLATFORM, "is not trusted", this::asClient);
    policy = policy.withPlatforms(List.of());
    assertRefused(Check.PLATFORM, "is not trusted", this::asOwner);
  }

  @Test
  void anOwnerWhoHasNotChosenNitro() {
    policy = policy.withMeasurements(List.of(TestEnclave.MEASUREMENT));
    assertRefused(Check.BACKEND, "to trust AWS", this::asOwner);
    policy = policy.withInsecureSoftware();
    assertRefused(Check.BACKEND, "to trust AWS", this::asClient);
  }

  @Test
  void aRootThatNoReleaseTrusts() {
    EvidenceVerifier released = new EvidenceVerifier(policy, CollateralSource.none());
    assertRefused(
        Check.QUOTE,
        "does not start at AWS's root",
        () -> released.verify(Evidence.parse(evidence()), enclave.ownerKey, enclave.nonce));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void anotherImage(int index) {
    nsm.pcrs.put(index, pcr("ff"));
    assertRefused(Check.MEASUREMENT, "is not trusted", this::asOwner);
  }

  @Test
  void aDebugEnclaveEvenIfItsZerosAreTrusted() throws Exception {
    List<byte[]> zeros = List.of(pcr("00"), pcr("00"), pcr("00"));
    List.of(0, 1, 2).forEach(index -> nsm.pcrs.put(index, pcr("00")));
    policy = policy.withInsecureSoftware().withMeasurements(List.of(measure(zeros)));
    assertRefused(Check.DEBUG, "debug mode", this::asOwner);
    assertRefused(Check.DEBUG, "debug mode", this::asClient);
  }

  @Test
  void anOldDocumentServesAClientButGetsNoKeys() throws Exception {
    nsm.made = days(-6);
    assertRefused(Check.QUOTE, "lasts three hours", this::asOwner);
    assertThat(asClient().measurement()).isEqualTo(measurement);
  }

  @Test
  void aDocumentMadeOutsideItsCertificatesTime() {
    nsm.leafBegins = Duration.ofHours(-4);
    assertRefused(Check.QUOTE, "has ended", this::asClient);
    nsm.leafBegins = Duration.ofHours(1);
    assertRefused(Check.QUOTE, "has not begun", this::asClient);
    assertRefused(Check.QUOTE, "has not begun", this::asOwner);
  }

  @Test
  void aChainThatOnlyBorrowsTheRootsName() throws Exception {
    nsm.zone = new TestNsm(image).zone;
    assertRefused(Check.QUOTE, "InvalidSignatureForPublicKey", this::asOwner);
  }

  @Test
  void anIssuerThatIsNoCa() throws Exception {
    nsm.zone = TestNsm.certify(nsm.root, "zone", "secp384r1", false, days(-1), days(1));
    assertRefused(Check.QUOTE, "EndEntityUsedAsCa", this::asOwner);
  }

  @Test
  void aPcrChangedAfterTheSignature() {
    nsm.pcrs.put(2, pcr("ff"));
    nsm.afterSigning = payload -> nsm.pcrs.put(2, image.get(2));
    assertRefused(Check.QUOTE, "signature is wrong", this::asOwner);
  }

  @Test
  void otherAlgorithms() {
    nsm.leafCurve = "secp256r1";
    assertRefused(Check.QUOTE, "not on P-384", this::asOwner);
    nsm.leafCurve = "secp384r1";
    nsm.algorithm = -7;
    assertRefused(Check.FORMAT, "ES384", this::asOwner);
    nsm.algorithm = -35;
    nsm.beforeSigning = payload -> payload.put("digest", "SHA256");
    assertRefused(Check.FORMAT, "SHA-384", this::asOwner);
  }

  @Test
  void aDocumentAboutOtherKeysOrNone() {
    nsm.beforeSigning = payload -> payload.put("user_data", new byte[64]);
    assertRefused(Check.REPORT_DATA, "not the ones", this::asOwner);
    nsm.beforeSigning = payload -> payload.put("user_data", null);
    assertRefused(Check.REPORT_DATA, "not the ones", this::asOwner);
  }

  @ParameterizedTest
  @ValueSource(strings = {"digest", "timestamp", "pcrs", "certificate", "cabundle"})
  void aMissingField(String name) {
    nsm.beforeSigning = payload -> payload.remove(name);
    assertRefused(Check.FORMAT, "no usable " + name, this::asOwner);
  }

  @Test
  void pcrsThatAreCutElsewhere() {
    nsm.pcrs.put(0, Arrays.append(image.get(0), image.get(1)[0]));
    nsm.pcrs.put(1, Arrays.copyOfRange(image.get(1), 1, 48));
    assertRefused(Check.FORMAT, "no usable PCR", this::asOwner);
  }

  @Test
  void aDocumentThatIsCutShort() throws Exception {
    byte[] document = nsm.document(enclave.reportData());
    for (int length = 0; length < document.length; length += 97) {
      byte[] cut = enclave.encode(4, Arrays.copyOf(document, length));
      assertRefused(Check.FORMAT, "cannot be read", () -> asOwner(cut));
    }
  }

  @Test
  void theSimulatedGuestProvesNothing() throws Exception {
    byte[] simulated = enclave.encode(5, enclave.unsignedProof());
    policy = policy.withMeasurements(List.of(measurement, TestEnclave.MEASUREMENT));
    assertRefused(Check.BACKEND, "nitro-sim backend gives no isolation", () -> asOwner(simulated));
    policy = policy.withInsecureSoftware();
    assertThat(asOwner(simulated).backend()).isEqualTo("nitro-sim");
  }

  @Test
  @SuppressWarnings("try")
  void onePolicyTakesSgxAndNitro(@TempDir Path collateral) throws Exception {
    TestPlatform sgx = new TestPlatform();
    byte[] quoted = enclave.evidence(sgx);
    String ppid = QuotedPlatform.of(Evidence.parse(quoted)).id();
    policy =
        policy
            .withMeasurements(List.of(measurement, TestEnclave.MEASUREMENT))
            .withPlatforms(List.of(TestNsm.INSTANCE, ppid));
    assertThat(asOwner().platform()).contains(TestNsm.INSTANCE);
    sgx.publish(collateral);
    try (AutoCloseable trust = TestRoot.trust(sgx.root.certificate())) {
      EvidenceVerifier verifier = new EvidenceVerifier(policy, CollateralSource.files(collateral));
      assertThat(
              verifier.verify(Evidence.parse(quoted), enclave.ownerKey, enclave.nonce).platform())
          .contains(ppid);
    }
  }

  private byte[] evidence() throws Exception {
    return enclave.encode(4, nsm.document(enclave.reportData()));
  }

  private VerifiedEvidence asOwner() throws Exception {
    return asOwner(evidence());
  }

  private VerifiedEvidence asOwner(byte[] evidence) throws Exception {
    return verifier().verify(Evidence.parse(evidence), enclave.ownerKey, enclave.nonce);
  }

  private VerifiedEvidence asClient() throws Exception {
    X509Certificate certificate =
        TestCa.root("owner")
            .issue("zk", enclave.tls.getPublic(), days(1), TestEnclave.extension(evidence()));
    return verifier().verify(certificate, enclave.ownerKey);
  }

  @SuppressWarnings("try")
  private EvidenceVerifier verifier() throws Exception {
    try (AutoCloseable trust = TestRoot.trust(nsm.root.certificate())) {
      return new EvidenceVerifier(policy, CollateralSource.none());
    }
  }

  private static byte[] pcr(String octet) {
    return HexFormat.of().parseHex(octet.repeat(48));
  }

  private static String measure(List<byte[]> pcrs) throws Exception {
    byte[] all = Arrays.concatenate(pcrs.toArray(byte[][]::new));
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-384").digest(all));
  }
}

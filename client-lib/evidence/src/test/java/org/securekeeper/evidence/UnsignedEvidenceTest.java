package org.securekeeper.evidence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.securekeeper.evidence.Refusals.assertRefused;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Evidence of the backends without isolation, and the format that all evidence shares. */
class UnsignedEvidenceTest {
  private static final List<String> MEASUREMENTS = List.of(TestEnclave.MEASUREMENT);
  private static final TrustPolicy LENIENT =
      TrustPolicy.insecureAllowSoftware().withMeasurements(MEASUREMENTS);

  private final TestEnclave enclave = new TestEnclave();

  UnsignedEvidenceTest() throws Exception {}

  @ParameterizedTest
  @CsvSource({"1, software", "2, sgx-sim"})
  void passesOnlyWhereHardwareIsNotRequired(int kind, String backend) throws Exception {
    byte[] evidence = enclave.encode(kind, enclave.unsignedProof());
    VerifiedEvidence verified = verify(LENIENT, evidence);
    assertThat(verified.backend()).isEqualTo(backend);
    assertThat(verified.tcbStatus()).isEmpty();
    TrustPolicy hardware = TrustPolicy.forHardware().withMeasurements(MEASUREMENTS);
    assertRefused(Check.BACKEND, backend, () -> verify(hardware, evidence));
  }

  @Test
  void anEmptyListOfMeasurementsTrustsNothing() throws Exception {
    byte[] evidence = enclave.encode(1, enclave.unsignedProof());
    assertRefused(
        Check.MEASUREMENT, "5e5e", () -> verify(TrustPolicy.insecureAllowSoftware(), evidence));
  }

  @Test
  void refusesWhatDoesNotParse() throws Exception {
    byte[] good = enclave.encode(1, enclave.unsignedProof());
    for (int length = 0; length < good.length; length++) {
      assertMalformed(Arrays.copyOf(good, length), "cut short");
    }
    assertMalformed(Arrays.copyOf(good, good.length + 1), "cut short");
    assertMalformed(Arrays.copyOf(good, good.length + 4), "hybrid key has the wrong length");
    byte[] hybrid = enclave.softwareEvidence();
    assertMalformed(Arrays.copyOf(hybrid, hybrid.length + 1), "follow the end");
    assertMalformed(ByteBuffer.wrap(good.clone()).putInt(0, -1).array(), "cut short");
    assertMalformed(ByteBuffer.wrap(good.clone()).put(7, (byte) '2').array(), "unknown version");
    assertMalformed(enclave.encode(6, enclave.unsignedProof()), "kind, 6,");
    assertMalformed(enclave.encode(1, new byte[95]), "wrong length");
    assertMalformed(enclave.encode(3, new byte[Evidence.MAX_BYTES]), "longer than");
  }

  @Test
  void aHostCannotPutInAHybridKeyOfItsOwnOrAnotherEnclaves() throws Exception {
    byte[] good = enclave.softwareEvidence();
    assertThat(verify(LENIENT, good).hybridKey()).contains(enclave.hybridKey);
    int head = Evidence.parse(good).forCertificate().length;
    assertThat(verify(LENIENT, Arrays.copyOf(good, head)).hybridKey()).isEmpty();

    byte[] edited = good.clone();
    edited[head + 100] ^= 1;
    byte[] borrowed = new TestEnclave().softwareEvidence();
    System.arraycopy(good, 0, borrowed, 0, head);
    for (byte[] evidence : List.of(edited, borrowed)) {
      assertRefused(Check.REPORT_DATA, "hybrid key", () -> verify(LENIENT, evidence));
    }
  }

  @Test
  void aPolicyTakesValuesAsToolsPrintThem() {
    List<String> spellings = List.of("5E:".repeat(31) + "5E", " 0x" + "5e".repeat(32) + "\r\n");
    assertThat(LENIENT.withMeasurements(spellings)).isEqualTo(LENIENT);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TrustPolicy.measurement("5e5e"))
        .withMessageContaining("64 hex digits");
  }

  private static void assertMalformed(byte[] evidence, String words) {
    assertRefused(Check.FORMAT, words, () -> Evidence.parse(evidence));
  }

  private VerifiedEvidence verify(TrustPolicy policy, byte[] evidence) throws Exception {
    return new EvidenceVerifier(policy, CollateralSource.none())
        .verify(Evidence.parse(evidence), enclave.ownerKey, enclave.nonce);
  }
}

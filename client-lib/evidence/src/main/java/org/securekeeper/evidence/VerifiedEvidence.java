package org.securekeeper.evidence;

import java.security.PublicKey;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Evidence that passed every check of a {@link TrustPolicy}. Only an {@link EvidenceVerifier} makes
 * one, so code that asks for this type cannot be handed unchecked keys.
 */
public final class VerifiedEvidence {
  private final Evidence evidence;
  private final Report report;
  private final PublicKey tlsKey;

  VerifiedEvidence(Evidence evidence, Report report, PublicKey tlsKey) {
    this.evidence = evidence;
    this.report = report;
    this.tlsKey = tlsKey;
  }

  public Evidence evidence() {
    return evidence;
  }

  /** As {@code securekeeper.backend} spells it. */
  public String backend() {
    return evidence.kind().backend();
  }

  /** In lower-case hex. */
  public String measurement() {
    return report.measurement();
  }

  /** Only SGX has it. */
  public Optional<String> tcbStatus() {
    return sgx().map(Report.Sgx::tcbStatus);
  }

  /** The TCB evaluation number of the collateral that gave the status. Only SGX has it. */
  public Optional<Long> tcbEvaluation() {
    return sgx().map(Report.Sgx::evaluation);
  }

  /** When the first part of that collateral ends. Only SGX has it. */
  public Optional<Instant> collateralEnds() {
    return sgx().map(Report.Sgx::collateralEnds);
  }

  /** The machine, as the policy lists it. Empty without hardware. */
  public Optional<String> platform() {
    return Optional.ofNullable(report.platform());
  }

  public List<String> advisories() {
    return sgx().map(Report.Sgx::advisories).orElse(List.of());
  }

  /** The 64 bytes that a grant for this enclave is bound to. */
  public byte[] reportData() {
    return evidence.reportData();
  }

  /** The enclave's key for ML-KEM-768 with X25519. A certificate's evidence has none. */
  public Optional<byte[]> hybridKey() {
    return evidence.hybridKey();
  }

  /** The enclave's P-256 key. */
  public PublicKey tlsKey() {
    return tlsKey;
  }

  private Optional<Report.Sgx> sgx() {
    return Optional.ofNullable(report.sgx());
  }
}

package org.securekeeper.evidence;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;

/**
 * Checks evidence against a trust policy. Safe for many threads. Checking a quote may block while
 * collateral is fetched; no other evidence needs collateral or native code.
 */
public final class EvidenceVerifier {
  /** Checks that a quote is genuine, and reads it. */
  interface Quotes {
    Report verify(byte[] quote) throws EvidenceRefusedException;
  }

  private final TrustPolicy policy;
  private final Quotes quotes;

  public EvidenceVerifier(TrustPolicy policy, CollateralSource collateral) {
    this(policy, new DcapQuotes(collateral));
  }

  EvidenceVerifier(TrustPolicy policy, Quotes quotes) {
    this.policy = policy;
    this.quotes = quotes;
  }

  /**
   * The owner's check, before an enclave is given keys.
   *
   * @param ownerKey the owner's Ed25519 key, 32 bytes
   * @param nonce the challenge that the owner issued; the caller must accept each only once
   */
  public VerifiedEvidence verify(Evidence evidence, byte[] ownerKey, byte[] nonce)
      throws EvidenceRefusedException {
    if (!Arrays.equals(evidence.nonce(), nonce)) {
      throw new EvidenceRefusedException(
          Check.NONCE, "the evidence answers another challenge, so it may be a replay");
    }
    VerifiedEvidence verified = verifyEnclave(evidence, ownerKey);
    checkPlatform(verified);
    return verified;
  }

  /**
   * A client's check of a replica's certificate. The caller must still see the peer prove that it
   * holds the certificate's key, as a TLS handshake does.
   *
   * <p>A policy that lists no platforms leaves them to the owner: an enclave serves TLS only with a
   * bundle signed by the owner key in its evidence, and that owner has checked the platform.
   */
  public VerifiedEvidence verify(X509Certificate certificate, byte[] ownerKey)
      throws EvidenceRefusedException {
    VerifiedEvidence verified = verifyEnclave(Evidence.from(certificate), ownerKey);
    // Evidence is public. Without this check anyone could copy it into a certificate of their own.
    if (!Arrays.equals(verified.tlsKey().getEncoded(), certificate.getPublicKey().getEncoded())) {
      throw new EvidenceRefusedException(
          Check.CERTIFICATE_KEY, "the certificate's key is not the one that the enclave made");
    }
    if (!policy.platforms().isEmpty()) {
      checkPlatform(verified);
    }
    return verified;
  }

  private VerifiedEvidence verifyEnclave(Evidence evidence, byte[] ownerKey)
      throws EvidenceRefusedException {
    Report report = report(evidence);
    if (!report.reportData().equals(HexFormat.of().formatHex(evidence.reportData()))) {
      throw new EvidenceRefusedException(
          Check.REPORT_DATA, "the keys or the nonce are not the ones that the enclave reported");
    }
    if (!Arrays.equals(evidence.ownerKey(), ownerKey)) {
      throw new EvidenceRefusedException(
          Check.OWNER_KEY,
          "the enclave obeys the owner key %s, not %s"
              .formatted(
                  HexFormat.of().formatHex(evidence.ownerKey()),
                  HexFormat.of().formatHex(ownerKey)));
    }
    if (!policy.measurements().contains(report.measurement())) {
      throw new EvidenceRefusedException(
          Check.MEASUREMENT, "the measurement " + report.measurement() + " is not trusted");
    }
    if (report.hardware() != null) {
      checkHardware(report.hardware());
    }
    return new VerifiedEvidence(evidence, report, tlsKey(evidence));
  }

  private Report report(Evidence evidence) throws EvidenceRefusedException {
    if (evidence.kind() == Evidence.Kind.SGX) {
      return quotes.verify(evidence.proof());
    }
    if (policy.hardware()) {
      throw new EvidenceRefusedException(
          Check.BACKEND,
          "hardware is required, and the %s backend gives no isolation"
              .formatted(evidence.kind().backend()));
    }
    return Report.unsigned(evidence.proof());
  }

  private void checkHardware(Report.Hardware hardware) throws EvidenceRefusedException {
    if (hardware.debug()) {
      throw new EvidenceRefusedException(
          Check.DEBUG, "the enclave runs in debug mode, in which the host can read its memory");
    }
    if (!policy.tcbStatuses().contains(hardware.tcbStatus())) {
      throw new EvidenceRefusedException(
          Check.TCB,
          "the platform's status is %s, and only %s is accepted"
              .formatted(hardware.tcbStatus(), policy.tcbStatuses()));
    }
    List<String> open =
        hardware.advisories().stream().filter(id -> !policy.advisories().contains(id)).toList();
    if (!open.isEmpty()) {
      throw new EvidenceRefusedException(
          Check.ADVISORY, "these apply to the platform and are not accepted: " + open);
    }
  }

  /** A genuine enclave on a stranger's machine is open to physical attack at leisure. */
  private void checkPlatform(VerifiedEvidence verified) throws EvidenceRefusedException {
    String platform = verified.platform().orElse(null);
    if (platform != null && !policy.platforms().contains(platform)) {
      throw new EvidenceRefusedException(
          Check.PLATFORM, "the platform " + platform + " is not trusted");
    }
  }

  private static PublicKey tlsKey(Evidence evidence) throws EvidenceRefusedException {
    AlgorithmIdentifier p256 =
        new AlgorithmIdentifier(X9ObjectIdentifiers.id_ecPublicKey, SECObjectIdentifiers.secp256r1);
    try {
      byte[] der = new SubjectPublicKeyInfo(p256, evidence.tlsKey()).getEncoded();
      return KeyFactory.getInstance("EC").generatePublic(new X509EncodedKeySpec(der));
    } catch (IOException | GeneralSecurityException e) {
      throw new EvidenceRefusedException(
          Check.FORMAT, "the TLS key is not an uncompressed P-256 point");
    }
  }
}

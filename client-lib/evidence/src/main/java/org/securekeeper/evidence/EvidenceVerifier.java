package org.securekeeper.evidence;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.spec.X509EncodedKeySpec;
import java.time.Clock;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.Function;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;

/**
 * Checks evidence against a trust policy. Safe for many threads. Checking a quote may block while
 * collateral is fetched; no other evidence needs collateral.
 */
public final class EvidenceVerifier {
  private final TrustPolicy policy;
  private final Function<Evidence.Kind, Validator> validators;
  private final boolean wait;

  public EvidenceVerifier(TrustPolicy policy, CollateralSource collateral) {
    this(policy, new DcapQuotes(collateral, Clock.systemUTC(), Root.trusted), true);
  }

  EvidenceVerifier(TrustPolicy policy, DcapQuotes quotes, boolean wait) {
    this(policy, validators(quotes, Root.trusted), wait);
  }

  private EvidenceVerifier(
      TrustPolicy policy, Function<Evidence.Kind, Validator> validators, boolean wait) {
    this.policy = policy;
    this.validators = validators;
    this.wait = wait;
  }

  private static Function<Evidence.Kind, Validator> validators(DcapQuotes quotes, Root root) {
    return kind ->
        switch (kind) {
          case SOFTWARE, SGX_SIM, NITRO_SIM -> new UnsignedValidator(kind);
          case SGX -> new SgxValidator(quotes);
          case NITRO -> new NitroValidator(Clock.systemUTC(), root);
        };
  }

  /**
   * A verifier for event loops, which never waits for a service. While collateral is fetched it
   * uses the copy that it has, and without one throws a {@link EvidenceRefusedException#pending}
   * refusal.
   */
  public EvidenceVerifier withoutWaiting() {
    return new EvidenceVerifier(policy, validators, false);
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
    VerifiedEvidence verified = verifyEnclave(evidence, ownerKey, true);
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
    VerifiedEvidence verified = verifyEnclave(Evidence.from(certificate), ownerKey, false);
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

  private VerifiedEvidence verifyEnclave(Evidence evidence, byte[] ownerKey, boolean owner)
      throws EvidenceRefusedException {
    Validator validator = validators.apply(evidence.kind());
    Validator.Occasion occasion = new Validator.Occasion(policy, owner, wait);
    Report report = validator.read(evidence.proof(), occasion);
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
    validator.judge(report, occasion);
    if (!evidence.bindsHybridKey()) {
      throw new EvidenceRefusedException(
          Check.REPORT_DATA, "the hybrid key is not the one that the enclave made");
    }
    return new VerifiedEvidence(evidence, report, tlsKey(evidence));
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

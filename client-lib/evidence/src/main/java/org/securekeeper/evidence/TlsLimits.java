package org.securekeeper.evidence;

import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.RSAPublicKey;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x509.TBSCertificate;
import org.bouncycastle.asn1.x9.ECNamedCurveTable;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.operator.DefaultAlgorithmNameFinder;

/**
 * What the enclave's TLS cannot use. Said when a file is read, since a handshake only says "no".
 */
final class TlsLimits {
  private static final ASN1ObjectIdentifier ED25519 = new ASN1ObjectIdentifier("1.3.101.112");
  private static final Set<ASN1Encodable> CURVES =
      Set.of(
          SECObjectIdentifiers.secp256r1,
          SECObjectIdentifiers.secp384r1,
          SECObjectIdentifiers.secp521r1);

  private static final DefaultAlgorithmNameFinder NAMES = new DefaultAlgorithmNameFinder();

  private TlsLimits() {}

  static void check(PemBlock block, X509CertificateHolder certificate) throws IOException {
    if (certificate.getVersionNumber() != 3) {
      throw block.unusable(
          "is an X.509 v%d certificate (%s), and the enclave's TLS takes only v3. Issue it again with an extension, such as basicConstraints"
              .formatted(certificate.getVersionNumber(), certificate.getSubject()));
    }
    TBSCertificate signed = certificate.toASN1Structure().getTBSCertificate();
    if (signed.getIssuerUniqueId() != null || signed.getSubjectUniqueId() != null) {
      throw block.unusable("has an issuerUniqueID or subjectUniqueID. Issue it again without");
    }
    check(block, certificate.getSubjectPublicKeyInfo());
    String signature = NAMES.getAlgorithmName(certificate.getSignatureAlgorithm());
    // Nobody checks a root's signature on itself.
    boolean root = certificate.getSubject().equals(certificate.getIssuer());
    if (!root && signature.matches(".*(MD[25]|SHA1|SHA224).*")) {
      throw block.unusable("is signed with " + signature + ". Issue it again with SHA-256");
    }
  }

  static void check(PemBlock block, SubjectPublicKeyInfo key) throws IOException {
    ASN1ObjectIdentifier algorithm = key.getAlgorithm().getAlgorithm();
    ASN1Encodable curve = key.getAlgorithm().getParameters();
    if (algorithm.equals(PKCSObjectIdentifiers.rsaEncryption)) {
      int bits = rsaBits(block, key);
      if (bits < 2048 || bits > 8192) {
        throw block.unusable("has an RSA key of " + bits + " bits; use 2048 to 8192");
      }
    } else if (algorithm.equals(X9ObjectIdentifiers.id_ecPublicKey)) {
      if (curve == null || !CURVES.contains(curve)) {
        String name =
            curve instanceof ASN1ObjectIdentifier oid ? ECNamedCurveTable.getName(oid) : null;
        throw block.unusable(
            "has an EC key on "
                + Objects.requireNonNullElse(name, "an unnamed curve")
                + "; use P-256, P-384 or P-521");
      }
    } else if (!algorithm.equals(ED25519)) {
      throw block.unusable(
          "has a key of type " + NAMES.getAlgorithmName(algorithm) + "; use RSA, EC or Ed25519");
    }
  }

  private static int rsaBits(PemBlock block, SubjectPublicKeyInfo key) throws IOException {
    try {
      return RSAPublicKey.getInstance(key.parsePublicKey()).getModulus().bitLength();
    } catch (IOException | RuntimeException e) {
      throw block.unusable("is damaged");
    }
  }
}

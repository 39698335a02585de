package org.securekeeper.admin.owner;

import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HexFormat;
import org.bouncycastle.jcajce.provider.digest.SHA256;

/** The forms in which the owner's folder stores and names certificates. */
public final class Certificates {
  private Certificates() {}

  static byte[] der(X509Certificate certificate) {
    try {
      return certificate.getEncoded();
    } catch (CertificateException e) {
      throw new IllegalStateException("a parsed certificate has no encoding", e);
    }
  }

  static X509Certificate parse(byte[] der) {
    try {
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(der));
    } catch (CertificateException e) {
      throw new IllegalStateException("a stored certificate does not parse", e);
    }
  }

  static String toBase64(X509Certificate certificate) {
    return Base64.getEncoder().encodeToString(der(certificate));
  }

  static X509Certificate fromBase64(String text) {
    return parse(Base64.getDecoder().decode(text));
  }

  /** The SHA-256 of the DER in hex, which is also a CA's id. */
  public static String fingerprint(X509Certificate certificate) {
    return sha256(der(certificate));
  }

  static String sha256(byte[] content) {
    return HexFormat.of().formatHex(new SHA256.Digest().digest(content));
  }
}

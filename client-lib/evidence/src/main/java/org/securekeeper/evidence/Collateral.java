package org.securekeeper.evidence;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.util.HexFormat;

/**
 * Intel's signed statements about one family of platforms, in the forms that the verifier takes.
 * Nothing here is trusted: the verifier checks each part against Intel's root.
 */
@SuppressWarnings("ArrayRecordComponent") // Only carried to the verifier, and never compared.
record Collateral(
    byte[] rootCrl, byte[] pckCrl, byte[] signers, byte[] tcbInfo, byte[] qeIdentity) {

  /** Services send a revocation list as DER, as PEM or as DER in hex. */
  static byte[] crl(byte[] content, Object origin) throws IOException {
    String text = TextFile.text(content).strip();
    try {
      byte[] encoded = content;
      if (text.contains("-----BEGIN")) {
        encoded = text.substring(text.indexOf("-----BEGIN")).getBytes(StandardCharsets.UTF_8);
      } else if (text.chars().allMatch(HexFormat::isHexDigit)) {
        encoded = HexFormat.of().parseHex(text);
      }
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      return ((X509CRL) factory.generateCRL(new ByteArrayInputStream(encoded))).getEncoded();
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException(origin + " is not a revocation list in DER, PEM or hex", e);
    }
  }

  /** Services send certificates in a header, as PEM with percent escapes. */
  static byte[] certificates(String text, Object origin) throws IOException {
    try {
      String pem =
          text.contains("BEGIN CERTIFICATE")
              ? text
              : URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
      if (pem.contains("BEGIN CERTIFICATE")) {
        return pem.getBytes(StandardCharsets.UTF_8);
      }
    } catch (IllegalArgumentException e) {
      throw new IOException(origin + " has a broken percent escape", e);
    }
    throw new IOException(origin + " holds no certificate in PEM");
  }

  static byte[] json(byte[] content) throws IOException {
    return TextFile.text(content).getBytes(StandardCharsets.UTF_8);
  }
}

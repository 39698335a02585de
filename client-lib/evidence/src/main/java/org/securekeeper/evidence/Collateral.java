package org.securekeeper.evidence;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.cert.CRLException;
import java.security.cert.X509CRL;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.bouncycastle.cert.X509CRLHolder;

/**
 * Intel's signed statements about one family of platforms, in the forms that the verifier takes.
 * Nothing here is trusted: the verifier checks each part against Intel's root.
 */
@SuppressWarnings("ArrayRecordComponent") // Only carried to the verifier, and never compared.
record Collateral(
    byte[] rootCrl, byte[] pckCrl, byte[] signers, byte[] tcbInfo, byte[] qeIdentity) {

  /** The lower of the two documents' TCB evaluation numbers, not verified. */
  long evaluation(Object origin) throws IOException {
    return describe(tcbInfo, qeIdentity, origin).number("evaluation");
  }

  /** Returns when its first part ends, by dates that are not verified, unless that is past. */
  Instant requireCurrent(Instant now, Object origin) throws IOException {
    Map.Entry<String, Instant> first = firstEnd(origin);
    if (first.getValue().isBefore(now)) {
      throw new IOException(
          "the %s from %s expired at %s, and it is now %s. Some cloud caches serve such copies, and a folder lasts about a month. Use Intel's own service, %s, directly or with 'securekeeper collateral fetch'"
              .formatted(
                  first.getKey(),
                  origin,
                  first.getValue(),
                  now.truncatedTo(ChronoUnit.SECONDS),
                  CollateralApi.INTEL));
    }
    return first.getValue();
  }

  /** The part that ends first, and when. */
  Map.Entry<String, Instant> firstEnd(Object origin) throws IOException {
    NativeVerifier.Answer dates = describe(tcbInfo, qeIdentity, origin);
    try {
      return Collections.min(
          List.of(
              Map.entry("TCB info", Instant.parse(dates.get("tcbInfoEnds"))),
              Map.entry("QE identity", Instant.parse(dates.get("qeIdentityEnds"))),
              Map.entry("PCK revocation list", end(pckCrl)),
              Map.entry("root's revocation list", end(rootCrl))),
          Map.Entry.comparingByValue());
    } catch (DateTimeException e) {
      throw new IOException("the collateral from " + origin + " has a date that cannot be read", e);
    }
  }

  static NativeVerifier.Answer describe(byte[] tcbInfo, byte[] qeIdentity, Object origin)
      throws IOException {
    try {
      return NativeVerifier.call(NativeVerifier.DESCRIBE, tcbInfo, qeIdentity);
    } catch (EvidenceRefusedException e) {
      throw new IOException("what " + origin + " holds cannot be used: " + e.reason(), e);
    }
  }

  private static Instant end(byte[] crl) throws IOException {
    Date end = new X509CRLHolder(crl).getNextUpdate();
    return end == null ? Instant.MAX : end.toInstant();
  }

  /** Services send a revocation list as DER, as PEM or as DER in hex. */
  static byte[] crl(byte[] content, Object origin) throws IOException {
    String text = TextFile.text(content).strip();
    try {
      boolean hex = text.chars().allMatch(HexFormat::isHexDigit);
      List<X509CRL> lists =
          Pem.revocationLists(origin, hex ? HexFormat.of().parseHex(text) : content);
      if (lists.size() > 1) {
        throw new IOException("it holds " + lists.size() + " of them");
      }
      return lists.get(0).getEncoded();
    } catch (IOException | CRLException | IllegalArgumentException e) {
      throw new IOException(
          origin + " is not a revocation list in DER, PEM or hex, and nothing else", e);
    }
  }

  /** Services send certificates in a header, as PEM with percent escapes. */
  static byte[] certificates(String text, Object origin) throws IOException {
    try {
      // Some leave the spaces or the plus signs as they are, and some write a space as a plus sign.
      String pem =
          text.contains("BEGIN CERTIFICATE") && !text.contains("-----%0")
              ? text
              : URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8)
                  .replace("+CERTIFICATE-----", " CERTIFICATE-----");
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

package org.securekeeper.admin.owner;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.util.Arrays;
import org.securekeeper.base.FieldWriter;

/**
 * A revoked serial number in hex, a revoked subject, or an issuer's id and a serial number of that
 * issuer's, in hex. The kinds are the bundle's.
 */
record Revocation(int kind, String value) {
  private static final int BY_SERIAL = 1;
  private static final int BY_SUBJECT = 2;
  private static final int BY_ISSUER = 3;
  private static final int ID_DIGITS = 64;
  private static final HexFormat HEX = HexFormat.of();

  /** Holds for every client below a CA, so it suits only one that has no intermediates. */
  static Revocation of(BigInteger serial) {
    return new Revocation(BY_SERIAL, HEX.formatHex(serial.toByteArray()));
  }

  /** Of one certificate, a client's or an intermediate's. */
  static Revocation of(X509Certificate issuer, BigInteger serial) {
    byte[] name = issuer.getSubjectX500Principal().getEncoded();
    String id = Certificates.sha256(Arrays.concatenate(name, issuer.getPublicKey().getEncoded()));
    return new Revocation(BY_ISSUER, id + of(serial).value());
  }

  static Revocation ofSubject(String spelling) {
    return new Revocation(BY_SUBJECT, spelling);
  }

  boolean isByIssuer() {
    return kind == BY_ISSUER;
  }

  /** Its items in a bundle's list of revocations, for a client that may show any of these CAs. */
  Stream<byte[]> encode(List<X509Certificate> cas) {
    if (isByIssuer()) {
      return Stream.of(
          item(value.substring(0, ID_DIGITS), HEX.parseHex(value.substring(ID_DIGITS))));
    }
    byte[] bytes = kind == BY_SERIAL ? HEX.parseHex(value) : value.getBytes(StandardCharsets.UTF_8);
    return cas.stream().map(ca -> item(Certificates.fingerprint(ca), bytes));
  }

  private byte[] item(String id, byte[] bytes) {
    return new FieldWriter().bytes(HEX.parseHex(id)).i32(kind).bytes(bytes).toBytes();
  }
}

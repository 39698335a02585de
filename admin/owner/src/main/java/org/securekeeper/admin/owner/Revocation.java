package org.securekeeper.admin.owner;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import org.securekeeper.base.FieldWriter;

/** A revoked serial number, in hex, or a revoked subject. The kinds are the bundle's. */
record Revocation(int kind, String value) {
  private static final int BY_SERIAL = 1;
  private static final int BY_SUBJECT = 2;

  static Revocation of(BigInteger serial) {
    return new Revocation(BY_SERIAL, HexFormat.of().formatHex(serial.toByteArray()));
  }

  static Revocation ofSubject(String spelling) {
    return new Revocation(BY_SUBJECT, spelling);
  }

  /** An item of a bundle's list of revocations. */
  byte[] encode(X509Certificate ca) {
    HexFormat hex = HexFormat.of();
    return new FieldWriter()
        .bytes(hex.parseHex(Certificates.fingerprint(ca)))
        .i32(kind)
        .bytes(kind == BY_SERIAL ? hex.parseHex(value) : value.getBytes(StandardCharsets.UTF_8))
        .toBytes();
  }
}

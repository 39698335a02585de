package org.securekeeper.evidence;

import java.util.HexFormat;

/** For the backends without isolation, whose proofs nobody has signed. */
record UnsignedValidator(Evidence.Kind kind) implements Validator {
  static final int MEASUREMENT_BYTES = 32;

  @Override
  public Report read(byte[] proof, Occasion occasion) throws EvidenceRefusedException {
    if (occasion.policy().hardware()) {
      throw new EvidenceRefusedException(
          Check.BACKEND,
          "hardware is required, and the %s backend gives no isolation".formatted(kind.backend()));
    }
    HexFormat hex = HexFormat.of();
    return new Report(
        hex.formatHex(proof, 0, MEASUREMENT_BYTES),
        hex.formatHex(proof, MEASUREMENT_BYTES, proof.length),
        null,
        null);
  }
}

package org.securekeeper.evidence;

import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a proof says about an enclave. Binary values are in hex. */
record Report(String measurement, String reportData, @Nullable Hardware hardware) {
  /** What only a quote can say. */
  record Hardware(
      Launch launch,
      String platform,
      String tcbStatus,
      List<String> advisories,
      long evaluation,
      Instant collateralEnds) {}

  /** Reads the proof of a backend without isolation, which nobody has signed. */
  static Report unsigned(byte[] proof) {
    HexFormat hex = HexFormat.of();
    return new Report(
        hex.formatHex(Arrays.copyOf(proof, Evidence.MEASUREMENT_BYTES)),
        hex.formatHex(proof, Evidence.MEASUREMENT_BYTES, proof.length),
        null);
  }
}

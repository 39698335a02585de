package org.securekeeper.evidence;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a proof says about an enclave. Binary values are in hex.
 *
 * @param platform the machine, as a policy lists it; null without hardware
 */
record Report(String measurement, String reportData, @Nullable String platform, @Nullable Sgx sgx) {
  /** What only a quote can say. */
  record Sgx(
      Launch launch,
      String tcbStatus,
      List<String> advisories,
      long evaluation,
      Instant collateralEnds) {}
}

package org.securekeeper.evidence;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How an enclave was launched. None of this is in the measurement, and we trust no signer, so a
 * host can sign our image anew and choose it. Only what securekeeper.config.xml leads to is
 * accepted.
 *
 * @param xfrm the registers that the enclave may use, and that the CPU saves and clears on an exit
 * @param miscSelect what the CPU tells the enclave about a fault
 * @param extras whether a field of CET or of key separation (KSS), such as CONFIGID, is set
 */
record Launch(long flags, long xfrm, long miscSelect, boolean extras) {
  private static final long DEBUG = 0x02;
  private static final long INITIALISED_64_BIT = 0x05;
  private static final long AVX = 0x07;
  // The image leaves AVX-512 to the machine, and forbids MPX, protection keys and AMX.
  private static final long AVX_512 = 0xe7;
  private static final long EXINFO = 1;

  private static final Map<Long, String> WRONG_FLAG =
      new TreeMap<>(
          Map.of(
              0x01L, "no initialisation",
              0x04L, "32-bit mode",
              0x10L, "the provisioning key",
              0x20L, "the launch key",
              0x40L, "CET",
              0x80L, "key separation (KSS)",
              0x400L, "AEX-Notify"));

  void check() throws EvidenceRefusedException {
    if ((flags & DEBUG) != 0) {
      throw new EvidenceRefusedException(
          Check.DEBUG, "the enclave runs in debug mode, in which the host can read its memory");
    }
    List<String> wrong = new ArrayList<>();
    if (flags != INITIALISED_64_BIT) {
      wrong.add("the flags 0x%x in place of 0x%x".formatted(flags, INITIALISED_64_BIT));
      WRONG_FLAG.forEach(
          (flag, name) -> {
            if (((flags ^ INITIALISED_64_BIT) & flag) != 0) {
              wrong.add(name);
            }
          });
    }
    if (xfrm != AVX && xfrm != AVX_512) {
      wrong.add("XFRM 0x%x in place of 0x%x or 0x%x".formatted(xfrm, AVX, AVX_512));
    }
    if (miscSelect != EXINFO) {
      wrong.add("MISCSELECT 0x%x in place of 0x%x".formatted(miscSelect, EXINFO));
    }
    if (extras) {
      wrong.add("a field of CET or KSS, such as CONFIGID");
    }
    if (!wrong.isEmpty()) {
      throw new EvidenceRefusedException(
          Check.ATTRIBUTES,
          "the enclave was launched with %s. Run the image as the build signed it, on a CPU with SGX2 and AVX2"
              .formatted(String.join(", ", wrong)));
    }
  }
}

package org.securekeeper.evidence;

import java.util.Locale;

/** The checks that evidence can fail. */
public enum Check {
  /** The evidence is missing or does not parse. */
  FORMAT,
  /** The evidence is from a backend without isolation, or from Nitro, and the policy takes none. */
  BACKEND,
  /** Correctly signed collateral that is current, and as new as the policy asks, is not at hand. */
  COLLATERAL,
  /** Neither Intel nor AWS vouches for the proof, or its certificate is revoked or has ended. */
  QUOTE,
  /** The enclave runs in debug mode, in which the host can read its memory. */
  DEBUG,
  /** The platform's or the quoting enclave's patch level is not accepted. */
  TCB,
  /** A security advisory that the policy does not accept applies to the platform. */
  ADVISORY,
  /** The machine is not on the allow-list. */
  PLATFORM,
  /** The enclave runs code that the policy does not list. */
  MEASUREMENT,
  /** The report does not cover the keys and the nonce that came with it. */
  REPORT_DATA,
  /** The enclave obeys another owner. */
  OWNER_KEY,
  /** The evidence answers another challenge. */
  NONCE,
  /** The certificate's key is not the one that the enclave made. */
  CERTIFICATE_KEY,
  /** The enclave was launched otherwise than its image asks, such as in 32-bit mode. */
  ATTRIBUTES;

  /** The name as messages spell it, such as "owner key". */
  public String label() {
    return this == TCB ? name() : name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}

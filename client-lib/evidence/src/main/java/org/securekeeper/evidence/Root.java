package org.securekeeper.evidence;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The certificate at which every chain must end.
 *
 * @param der empty for Intel's and AWS's, which are compiled into the native verifier
 * @param crl the distribution point that it names. One from a quote or a service is never followed.
 */
@SuppressWarnings("ArrayRecordComponent") // Only carried to the verifier, and never compared.
record Root(byte[] der, @Nullable URI crl) {
  static final Root INTEL =
      new Root(
          new byte[0],
          URI.create("https://certificates.trustedservices.intel.com/IntelSGXRootCA.der"));

  /** Only tests assign this. No public call, flag, property, file or collateral may ever do so. */
  @SuppressWarnings("NonFinalStaticField")
  static volatile Root trusted = INTEL;
}

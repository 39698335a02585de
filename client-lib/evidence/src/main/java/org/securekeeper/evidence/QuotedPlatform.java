package org.securekeeper.evidence;

import org.securekeeper.base.Internal;

/**
 * The machine that a quote names. Nothing here is verified, so believe it only of a quote that was
 * made on the machine that you are logged in to.
 *
 * @param id the PPID, in hex, as a trust policy lists it
 * @param fmspc the platform's family, in hex, by which collateral is published
 * @param ca which of Intel's CAs certified it: {@code processor} or {@code platform}
 */
@Internal
public record QuotedPlatform(String id, String fmspc, String ca) {
  public static QuotedPlatform of(byte[] quote) throws EvidenceRefusedException {
    NativeVerifier.Answer answer = NativeVerifier.call(NativeVerifier.IDENTIFY, quote);
    return new QuotedPlatform(answer.get("platform"), answer.get("fmspc"), answer.get("ca"));
  }

  public static QuotedPlatform of(Evidence evidence) throws EvidenceRefusedException {
    if (evidence.kind() != Evidence.Kind.SGX) {
      throw new EvidenceRefusedException(
          Check.BACKEND, "the " + evidence.kind().backend() + " backend names no platform");
    }
    return of(evidence.proof());
  }
}

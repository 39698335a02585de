package org.securekeeper.evidence;

/**
 * What differs between kinds of evidence. {@link EvidenceVerifier} makes the checks that all share.
 */
interface Validator {
  /**
   * Who checks, and under which policy.
   *
   * @param owner whether keys depend on it. A client sees evidence that can be days old.
   * @param mayWait whether this thread may wait for a download
   */
  record Occasion(TrustPolicy policy, boolean owner, boolean mayWait) {}

  /** Checks that a proof is genuine, and reads it. */
  Report read(byte[] proof, Occasion occasion) throws EvidenceRefusedException;

  /** Checks what only this kind can say of an enclave whose code is trusted. */
  default void judge(Report report, Occasion occasion) throws EvidenceRefusedException {}
}

package org.securekeeper.enclave;

/** Why an enclave refused a call. A fault is a bare number, so it can carry no plaintext. */
public enum Fault {
  MALFORMED(-1, "the input does not parse, is too long, or names no operation"),
  ORDER(-2, "the call needs an earlier one: a bundle, evidence or an open session"),
  ROLE(-3, "the enclave has taken the other role"),
  SIGNATURE(-4, "the grant is altered, from another owner, or made for another enclave"),
  FOREIGN(-5, "the enclave holds a bundle of another owner or cluster"),
  STALE(-6, "the bundle is older than the one that the enclave holds"),
  SEAL(-7, "the sealed file is damaged, or was sealed by another image or machine"),
  BUNDLE(-8, "the owner signed a bundle that the enclave cannot use"),
  EXPIRED(-9, "the server certificate has ended, and only the owner can renew it"),
  FULL(-10, "the enclave has all the sessions that it can hold"),
  PENDING(-11, "the input is not a pending sequential create of this cluster"),
  EPOCH(-12, "the pending sequential create is of an epoch that the enclave does not have"),
  PLATFORM(-13, "randomness, sealing or the report failed"),
  DEAD(-100, "the enclave is closed, has panicked, has run out of heap or was lost"),
  BOUNDARY(-101, "a pointer or length is wrong, or another thread is inside the enclave");

  private final int code;
  final String meaning;

  Fault(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  static Fault of(int code) {
    for (Fault fault : values()) {
      if (fault.code == code) {
        return fault;
      }
    }
    throw new IllegalStateException(
        "The enclave answered with the unknown fault " + code + ": it is from another build.");
  }
}

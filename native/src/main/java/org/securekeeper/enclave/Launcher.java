package org.securekeeper.enclave;

/** What differs between backends, on the host's side. */
interface Launcher {
  byte[] measurement();

  /** A new enclave's handle. */
  long launch();

  /** Whom the enclave addresses its report to. */
  default byte[] targetInfo() {
    return new byte[0];
  }

  /** Turns the proof that the enclave gave into one that the owner can check. */
  default byte[] finishProof(byte[] proof) {
    return proof;
  }
}

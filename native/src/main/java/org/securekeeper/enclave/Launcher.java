package org.securekeeper.enclave;

import java.util.function.BiConsumer;

/** What differs between backends, on the host's side. */
interface Launcher {
  byte[] measurement();

  /** A new enclave's handle. */
  long launch();

  /** Changes when all that was sealed is lost. Starts a guest, if there should be one. */
  default long boot() {
    return 0;
  }

  /** Names each check of what a guest needs from this host. */
  default void needs(BiConsumer<String, Runnable> check) {}

  /** Ends the guest, if there is one. */
  default void end() {}

  /** Whom the enclave addresses its report to. */
  default byte[] targetInfo() {
    return new byte[0];
  }

  /** Turns the proof that the enclave gave into one that the owner can check. */
  default byte[] finishProof(byte[] proof) {
    return proof;
  }
}

package org.securekeeper.enclave;

import java.io.IOException;
import java.time.Duration;
import java.util.function.BiConsumer;
import org.securekeeper.base.UnavailableException;

/** A program outside this process that runs enclaves, and may have been there before it. */
interface Guest {
  byte[] measurement();

  /** A new enclave's handle. Any call on it fails once the guest has been silent for this long. */
  long connect(Duration patience) throws IOException;

  /**
   * Starts it. It may take connections only later.
   *
   * @throws UnavailableException with the cause and the fix
   */
  void start();

  /** Names each check of what it needs from this host. */
  default void needs(BiConsumer<String, Runnable> check) {}

  /** Ends it if it runs, whichever build it is of. */
  void end();
}

package org.securekeeper.server.keys;

import java.io.IOException;
import java.time.Duration;

/** A way to reach the owner. One thread uses it. */
interface Exchange extends AutoCloseable {
  /** Bounds how long the owner's changes take to arrive. */
  Duration POLL = Duration.ofMillis(500);

  /**
   * Does what there is to do now, and returns how long to wait before the next step.
   *
   * @throws IOException with a reason for operators
   */
  Duration step() throws IOException, InterruptedException;

  @Override
  void close();
}

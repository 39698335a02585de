package org.securekeeper.server.ledger;

import java.time.Duration;

/** Times how long something has been so without a break. */
final class Spell {
  private boolean running;
  private long since;

  /** Starts the spell unless it runs. */
  boolean hasLasted(Duration span) {
    if (!running) {
      running = true;
      since = System.nanoTime();
    }
    return System.nanoTime() - since >= span.toNanos();
  }

  void end() {
    running = false;
  }
}

package org.securekeeper.server.ledger;

/** Times, in milliseconds, how long something has been so without a break. */
final class Spell {
  private boolean running;
  private long since;

  /** Starts the spell unless it runs. */
  boolean hasLasted(long now, long span) {
    if (!running) {
      running = true;
      since = now;
    }
    return now - since >= span;
  }

  /** Paces a deed: true the first time, and then once in each span. */
  boolean restartIfPast(long now, long span) {
    boolean past = !running || now - since >= span;
    if (past) {
      running = true;
      since = now;
    }
    return past;
  }

  void end() {
    running = false;
  }
}

package org.securekeeper.server.ledger;

import java.util.Optional;
import java.util.UUID;
import org.securekeeper.server.provision.LedgerDate;

/** Says when a leader logs the next of the service's nonces. An idle cluster logs few. */
final class NoncePace {
  private static final long BUSY_MILLIS = 5_000;
  private static final long IDLE_MILLIS = 60_000;

  private final Spell sinceLast = new Spell();

  /** A true answer counts as a nonce that was logged. */
  synchronized boolean isDue(
      long now, UUID generation, long committedHeight, Optional<LedgerDate> last) {
    boolean idle =
        last.filter(it -> it.generation().equals(generation))
            .filter(it -> it.height() >= committedHeight)
            .isPresent();
    return sinceLast.restartIfPast(now, idle ? IDLE_MILLIS : BUSY_MILLIS);
  }
}

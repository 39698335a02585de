package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Protocol;

/**
 * Brings the ledger to a cluster from a release in which it was off, unless the owner has chosen.
 */
final class LedgerDefault {
  private LedgerDefault() {}

  /** For the service only: nobody is served until the ledger has its first generation. */
  static void turnOnIfReady(OwnerFolder folder, OwnerState state) throws IOException {
    if (!state.hasChosenLedger() && hindrance(folder, state).isEmpty()) {
      folder.update(
          "ledger enable, since every replica is upgraded",
          latest -> {
            if (!latest.hasChosenLedger()) {
              latest.enableLedger();
            }
          });
    }
  }

  static Optional<String> concern(OwnerFolder folder, OwnerState state) throws IOException {
    if (state.hasChosenLedger()) {
      return Optional.of("Cover needs the ledger, which is off. Run 'securekeeper ledger enable'.")
          .filter(it -> isMissedByCover(state));
    }
    return Optional.of(
        "The ledger is off, so a host can serve old values. 'securekeeper attest' turns it on once it can"
            + hindrance(folder, state).map(it -> ", but " + it).orElse("")
            + ". To go without, run 'securekeeper ledger disable'.");
  }

  /**
   * Why some replica would serve nobody, or take no create, with the ledger on, by its own word.
   */
  static Optional<String> obstacle(OwnerFolder folder, OwnerState state) throws IOException {
    for (String replica : state.roster().names()) {
      Duty duty = folder.sightings().of(replica).duty();
      if (!duty.ledgerObstacle().isEmpty()) {
        return Optional.of(replica + " says that " + duty.ledgerObstacle());
      } else if (duty.fullness() >= 100) {
        return Optional.of(
            replica + " has as many nodes as securekeeper.ledgerMaxNodes allows, or more");
      }
    }
    return Optional.empty();
  }

  static boolean isMissedByCover(OwnerState state) {
    Mode mode = state.ledger().mode();
    return (mode == Mode.OFF || mode == Mode.DISABLING) && !state.policy().cover().isEmpty();
  }

  private static Optional<String> hindrance(OwnerFolder folder, OwnerState state)
      throws IOException {
    for (String replica : state.roster().names()) {
      Sighting last = folder.sightings().of(replica);
      if (last.seen() > 0 && last.version() != Protocol.VERSION) {
        return Optional.of(replica + " is not upgraded");
      } else if (!last.isFresh(Instant.now()) || !last.duty().serves()) {
        return Optional.of(replica + " does not serve");
      }
    }
    return obstacle(folder, state);
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;

/** Founds the ledger's next generation, wherever that needs no person. */
final class Generations {
  /** Time for the other replicas of a crashed cluster to come back and say what they know. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private static final Duration LATELY = Duration.ofSeconds(30);

  private Generations() {}

  /**
   * Notes what a replica says of its ledger, and returns whether a generation was founded on it.
   */
  static boolean observe(OwnerFolder folder, Admitted admitted) throws IOException {
    OwnerState state = admitted.state;
    LedgerSetting ledger = state.ledger();
    Optional<LedgerReport> report = admitted.request.ledger();
    if (report.isEmpty() || ledger.mode() == Mode.OFF) {
      return false;
    }
    LedgerSightings sightings = new LedgerSightings(folder, state);
    Optional<Seen> candidate =
        sightings
            .record(admitted.replica.name(), admitted.request.holding().serial(), report.get())
            .filter(seen -> seen.isCandidate(ledger));
    if (candidate.isEmpty()) {
      return false;
    }
    Statement statement = candidate.get().statement();
    if (ledger.mode() == Mode.ENABLING) {
      return statement.generation().equals(Statement.NO_GENERATION)
          && allArePaused(folder, state)
          && found(folder, ledger, statement, false, "ledger: take the tree as it stands");
    }
    if (losesCommits(ledger, statement, sightings)) {
      return false;
    }
    if (statement.clean()) {
      return found(folder, ledger, statement, false, "ledger: go on after a clean stop");
    }
    return ledger.standingOrder()
        && candidate.get().at() - candidate.get().since() >= GRACE.toMillis()
        && found(folder, ledger, statement, true, "ledger: recover by the standing order");
  }

  /** Whether the owner knows of committed writes that this state may lack. */
  static boolean losesCommits(LedgerSetting ledger, Statement statement, LedgerSightings sightings)
      throws IOException {
    // A clean head is final, though its last entries may not have been endorsed yet.
    long proved = (statement.clean() ? statement.head() : statement.committed()).height();
    return !ledger.governs(statement) || proved < sightings.witnessedHeight();
  }

  /** Each generation has one successor: nothing is founded if the setting has changed meanwhile. */
  static boolean found(
      OwnerFolder folder, LedgerSetting before, Statement statement, boolean recovered, String why)
      throws IOException {
    AtomicBoolean founded = new AtomicBoolean();
    folder.update(
        "%s, at height %d".formatted(why, statement.head().height()),
        state -> {
          founded.set(state.ledger().equals(before));
          if (founded.get()) {
            state.setLedger(before.foundedOn(statement, recovered, state.serial() + 1));
          }
        });
    return founded.get();
  }

  /** A replica that still served without the ledger would change the tree that is being taken. */
  private static boolean allArePaused(OwnerFolder folder, OwnerState state) throws IOException {
    long lately = Instant.now().minus(LATELY).getEpochSecond();
    for (String replica : state.roster().names()) {
      Sighting sighting = folder.sightings().of(replica);
      long serial = sighting.holding().serial();
      if (sighting.seen() > lately && serial > 0 && serial < state.ledger().since()) {
        return false;
      }
    }
    return true;
  }
}

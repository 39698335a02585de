package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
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
    if (candidate.isEmpty()
        || Standby.is(folder)
        || Fork.of(folder, admitted.history).isPresent()) {
      return false;
    }
    Statement statement = candidate.get().statement();
    Offer offer = new Offer(ledger, sightings.witnessed(), statement);
    if (ledger.mode() == Mode.ENABLING) {
      return statement.generation().equals(Statement.NO_GENERATION)
          && othersArePaused(folder, state, admitted.replica.name())
          && offer.found(folder, false, "ledger: take the tree as it stands");
    }
    if (offer.losesCommits()) {
      return false;
    }
    if (statement.clean()) {
      return offer.found(folder, false, "ledger: go on after a clean stop");
    }
    return ledger.standingOrder()
        && candidate.get().at() - candidate.get().since() >= GRACE.toMillis()
        && offer.found(folder, true, "ledger: recover by the standing order");
  }

  /** A replica that still served without the ledger would change the tree that is being taken. */
  private static boolean othersArePaused(OwnerFolder folder, OwnerState state, String candidate)
      throws IOException {
    long lately = Instant.now().minus(LATELY).getEpochSecond();
    for (String replica : state.roster().names()) {
      Sighting sighting = folder.sightings().of(replica);
      long serial = sighting.holding().serial();
      boolean behind = serial > 0 && serial < state.ledger().since();
      if (behind && sighting.seen() > lately && !replica.equals(candidate)) {
        return false;
      }
    }
    return true;
  }
}

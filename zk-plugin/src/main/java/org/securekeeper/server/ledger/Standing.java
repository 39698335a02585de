package org.securekeeper.server.ledger;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * What the last tick found.
 *
 * @param generation the number in the bundle that it was made under; under any other it is void
 * @param refusal why no client is served, or null if clients are
 * @param offer the seats for the next generation, if this replica asks for one
 * @param seated whether this replica's ledger has a committed seat
 */
record Standing(
    long generation,
    @Nullable String refusal,
    @Nullable List<Seat> offer,
    boolean seated,
    @Nullable Statement statement) {
  static final Standing STARTING = waiting(-1, "its ledger is starting", null);

  /** Ends each refusal that only a person can lift, and no other. */
  static final String RECOVER = ", so the owner must run 'securekeeper ledger recover'";

  static Standing waiting(long generation, String refusal, @Nullable Statement statement) {
    return new Standing(generation, refusal, null, false, statement);
  }

  Standing offering(List<Seat> seats) {
    return new Standing(generation, refusal, seats, seated, statement);
  }

  Standing under(Founding founding) {
    return generation == founding.number() ? this : STARTING;
  }

  boolean awaitsRecovery() {
    return refusal != null && refusal.endsWith(RECOVER);
  }

  LedgerReport report() {
    State waiting = offer != null ? State.CANDIDATE : State.WAITING;
    return new LedgerReport(
        refusal == null ? State.IN_SERVICE : waiting,
        Optional.ofNullable(statement),
        Objects.requireNonNullElse(offer, List.of()));
  }

  /** Whether the owner should hear of this without delay. */
  boolean isNewsAfter(Standing last) {
    return report().state() != last.report().state() || isClean() != last.isClean();
  }

  private boolean isClean() {
    return statement != null && statement.clean();
  }
}

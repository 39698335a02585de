package org.securekeeper.server.ledger;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;

/**
 * What the last review found.
 *
 * @param generation the number in the bundle that it was made under; under any other it is void
 * @param refusal why no client is served, or null if clients are
 * @param seated whether this replica's ledger has a committed seat
 */
record Standing(
    long generation,
    @Nullable String refusal,
    boolean candidate,
    boolean seated,
    @Nullable Statement statement) {
  static final Standing STARTING = waiting(-1, "its ledger is starting", null);

  static Standing waiting(long generation, String refusal, @Nullable Statement statement) {
    return new Standing(generation, refusal, false, false, statement);
  }

  LedgerReport report() {
    State waiting = candidate ? State.CANDIDATE : State.WAITING;
    return new LedgerReport(
        refusal == null ? State.IN_SERVICE : waiting, Optional.ofNullable(statement));
  }

  /** Whether the owner should hear of this without delay. */
  boolean isNewsAfter(Standing last) {
    return report().state() != last.report().state() || isClean() != last.isClean();
  }

  private boolean isClean() {
    return statement != null && statement.clean();
  }
}

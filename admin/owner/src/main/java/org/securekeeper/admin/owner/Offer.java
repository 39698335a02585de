package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.securekeeper.admin.owner.LedgerSightings.Mark;
import org.securekeeper.server.provision.Statement;

/** A genuine statement to found a generation on, with all that the owner knew when it judged it. */
record Offer(LedgerSetting ledger, Mark witnessed, Statement statement) {
  /** Whether the owner knows of committed writes that this state may lack. */
  boolean losesCommits() {
    // A clean head is final, though its last entries may not have been endorsed yet.
    long proved = (statement.clean() ? statement.head() : statement.committed()).height();
    return !ledger.governs(statement)
        || witnessed.isNewsTo(ledger)
        || witnessed.isPast(new Mark(statement.number(), proved, statement.generation()));
  }

  /**
   * Founds nothing if the owner has learnt anything since. So a generation has one successor, and
   * no decision outlives the facts that it was made on.
   */
  boolean found(OwnerFolder folder, boolean recovered, String why) throws IOException {
    AtomicBoolean founded = new AtomicBoolean();
    folder.update(
        "%s, at height %d".formatted(why, statement.head().height()),
        state -> {
          founded.set(stillHolds(folder, state));
          if (founded.get()) {
            state.setLedger(
                ledger.foundedOn(statement, recovered, witnessed.number(), state.serial() + 1));
          }
        });
    return founded.get();
  }

  private boolean stillHolds(OwnerFolder folder, OwnerState state) {
    try {
      return state.ledger().equals(ledger)
          && new LedgerSightings(folder, state).witnessed().equals(witnessed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.securekeeper.admin.owner.LedgerSightings.Mark;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/** A genuine state to found a generation on, with all that the owner knew when it judged it. */
record Offer(LedgerSetting ledger, Mark highest, Seen seen) {
  static Offer of(LedgerStore store, Seen seen) throws IOException {
    return new Offer(store.setting(), new LedgerSightings(store).highest(), seen);
  }

  /** Whether the owner knows of committed writes that this state may lack. */
  boolean losesCommits() {
    Statement statement = seen.statement();
    // A clean head is final, though its last entries may not have been endorsed yet.
    long proved = (statement.clean() ? statement.head() : statement.committed()).height();
    return !ledger.governs(statement)
        || highest.isNewsTo(ledger)
        || highest.isPast(new Mark(statement.number(), proved, statement.generation()));
  }

  /**
   * The witnesses that the next generation would have. Without a choice, a lone replica has one.
   */
  List<UUID> witnesses(LedgerStore store) throws IOException {
    boolean wanted =
        ledger.afterCrash() == null
            ? seen.online() && store.replicas().size() == 1
            : ledger.afterCrash() == AfterCrash.WITNESS;
    return wanted ? new WitnessRoll(store).everyone() : List.of();
  }

  /**
   * Founds nothing if the owner has learnt anything since. So a generation has one successor, and
   * no decision outlives the facts that it was made on.
   */
  boolean found(LedgerStore store, boolean recovered, String why) throws IOException {
    return found(store, recovered, why, List.of());
  }

  /** The same, without the witnesses that a person has given up. */
  boolean found(LedgerStore store, boolean recovered, String why, List<UUID> lost)
      throws IOException {
    List<UUID> witnesses = witnesses(store).stream().filter(it -> !lost.contains(it)).toList();
    // A ledger of an earlier release gets no new bundle, so its seat would be dead.
    List<Seat> seats = store.allUpgraded() ? seen.seats() : List.of();
    return store.change(
        "%s, at height %d".formatted(why, seen.statement().head().height()),
        (locked, serial) -> {
          if (!equals(of(locked, seen))) {
            return locked.setting();
          } else if (seen.statement().number() == 0) {
            LedgerStart.keep(locked, seen.statement());
          }
          return ledger.foundedOn(
              seen.statement(), seats, witnesses, recovered, highest.number(), serial);
        });
  }
}

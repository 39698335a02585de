package org.securekeeper.server.ledger;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * Whether a generation can go on, or can end with nothing lost.
 *
 * @param sets the committed seats, and each later set in the tail: all need their majority in turn
 * @param inTouch the ledgers that this replica hears from, its own too
 */
record Seating(List<List<Seat>> sets, Set<UUID> inTouch, Set<UUID> resigned) {
  List<Seat> committed() {
    return sets.get(0);
  }

  List<Seat> latest() {
    return sets.get(sets.size() - 1);
  }

  boolean seats(UUID ledger) {
    return sets.stream().anyMatch(set -> holds(set, ledger));
  }

  boolean canCommit() {
    return hasMajority(ledger -> inTouch.contains(ledger) && !resigned.contains(ledger));
  }

  /** No ledger that comes back into touch can help. */
  boolean isOver() {
    return !hasMajority(ledger -> !resigned.contains(ledger));
  }

  /** Whether it would be enough if all that are in touch resigned. */
  boolean canEndCleanly() {
    return hasMajority(ledger -> inTouch.contains(ledger) || resigned.contains(ledger));
  }

  static boolean holds(List<Seat> set, UUID ledger) {
    return set.stream().anyMatch(seat -> seat.ledger().equals(ledger));
  }

  private boolean hasMajority(Predicate<UUID> counts) {
    return sets.stream()
        .allMatch(set -> 2 * set.stream().map(Seat::ledger).filter(counts).count() > set.size());
  }
}

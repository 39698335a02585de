package org.securekeeper.server.ledger;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * Whether a generation can go on, or can end with nothing lost, and who should sit in it.
 *
 * @param sets the committed seats, and each later set in the tail: all need their majority in turn
 * @param hellos of all that are in touch, this replica too
 */
record Seating(List<List<Seat>> sets, Voters voters, List<Hello> hellos, Set<UUID> resigned) {
  /** Stands for a voter with no ledger. It counts as resigned, so an absence is never a loss. */
  static final UUID VACANT = Hello.NO_LEDGER;

  List<Seat> latest() {
    return sets.get(sets.size() - 1);
  }

  boolean canCommit() {
    return sets.stream().allMatch(this::couldCommit);
  }

  boolean couldCommit(List<Seat> set) {
    return isMajority(set, seat -> isInTouch(seat) && !hasResigned(seat));
  }

  /** No ledger that comes back into touch can help it to commit. */
  boolean isOver() {
    return sets.stream()
        .anyMatch(set -> !isMajority(set, seat -> !hasResigned(seat) && !hasCrashed(seat)));
  }

  /** Whether it would be enough if all that are in touch resigned. */
  boolean canEndCleanly() {
    return sets.stream()
        .noneMatch(set -> isMajority(set, seat -> !hasResigned(seat) && !isInTouch(seat)));
  }

  /** A majority has crashed, so no resignation can end the generation cleanly. */
  boolean isLost() {
    return sets.stream().anyMatch(set -> isMajority(set, this::hasCrashed));
  }

  /** With seats on a minority of the voters, a crash of that minority would need the owner. */
  boolean seatsMostVoters() {
    return voters.areMost(
        server ->
            sets.get(0).stream()
                .anyMatch(seat -> seat.server() == server && !seat.ledger().equals(VACANT)));
  }

  boolean hears(long server) {
    return hellos.stream().anyMatch(hello -> hello.server() == server);
  }

  List<Long> absent() {
    return voters.seats().keySet().stream().filter(server -> !hears(server)).toList();
  }

  /** Whether a peer has a later bundle or generation, or may yet find a state. */
  boolean knowOfMoreThan(Statement own, long serial) {
    return hellos.stream()
        .anyMatch(it -> it.serial() > serial || it.generation() > own.number() || it.trying());
  }

  /** The lowest serial of all members' bundles, or 0 while one is away. */
  long leastSerial() {
    return absent().isEmpty() ? hellos.stream().mapToLong(Hello::serial).min().orElse(0) : 0;
  }

  /** A voter's seat stays as it is until another ledger of the generation can take it. */
  List<Seat> wanted(UUID generation, List<Seat> present) {
    return seat(
        voter ->
            ledgerOf(voter, state -> state.generation().equals(generation))
                .or(
                    () ->
                        present.stream()
                            .filter(seat -> seat.server() == voter)
                            .map(Seat::ledger)
                            .findAny()));
  }

  /**
   * The seats for a generation that starts from this state: every ledger that has it too. Empty
   * until they are a majority, so that no single crash can take the state or the generation.
   */
  Optional<List<Seat>> founders(Statement offered) {
    Predicate<Statement> same =
        state ->
            state.generation().equals(offered.generation())
                && (state.number() > 0
                    || Arrays.equals(state.committed().hash(), offered.committed().hash()));
    List<Seat> seats = seat(voter -> ledgerOf(voter, same));
    if (couldCommit(seats)) {
      return Optional.of(seats);
    }
    // A peer that is not upgraded takes no planted state, and the owner then seats only the leader.
    return hellos.stream().allMatch(Hello::sharesShelf) ? Optional.empty() : Optional.of(List.of());
  }

  static boolean holds(List<Seat> set, UUID ledger) {
    return set.stream().anyMatch(seat -> seat.ledger().equals(ledger));
  }

  private List<Seat> seat(LongFunction<Optional<UUID>> choice) {
    List<Seat> seats = new ArrayList<>();
    voters
        .seats()
        .forEach(
            (voter, count) -> {
              UUID ledger = choice.apply(voter).filter(id -> !holds(seats, id)).orElse(VACANT);
              seats.addAll(Collections.nCopies(count.intValue(), new Seat(voter, ledger)));
            });
    return seats;
  }

  private Optional<UUID> ledgerOf(long server, Predicate<Statement> fits) {
    return hellos.stream()
        .filter(hello -> hello.server() == server)
        .filter(hello -> hello.statement() != null && fits.test(hello.statement()))
        .map(Hello::ledger)
        .findAny();
  }

  private boolean isInTouch(Seat seat) {
    return hellos.stream().anyMatch(hello -> hello.ledger().equals(seat.ledger()));
  }

  private boolean hasResigned(Seat seat) {
    return seat.ledger().equals(VACANT) || resigned.contains(seat.ledger());
  }

  /** Its server is back with another ledger, and would have told of a resignation. */
  private boolean hasCrashed(Seat seat) {
    return !hasResigned(seat) && !isInTouch(seat) && (hears(seat.server()) || absent().isEmpty());
  }

  private static boolean isMajority(List<Seat> set, Predicate<Seat> counts) {
    return 2 * set.stream().filter(counts).count() > set.size();
  }
}

package org.securekeeper.server.ledger;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Statement.Seat;

/** For one leader in one generation, makes the seats follow the voters, and raises the cutoff. */
final class Usher {
  /** Writes that were made under the last bundle get this long to arrive. */
  private static final Duration BEFORE_A_NEW_CUTOFF = Duration.ofSeconds(5);

  record Proposal(long cutoff, List<Seat> seats) {}

  final long generation;
  private final Spell agreed = new Spell();
  private long leastSerial;
  private @Nullable Proposal last;

  Usher(long generation) {
    this.generation = generation;
  }

  /**
   * What to put into the log now, if anything. The first call always has something: an epoch with
   * no transaction would leave a follower unable to tell whether its ledger has missed one.
   *
   * @param hellos of all that are in touch, this replica too
   */
  @Nullable Proposal next(Members members, Seating seating, long cutoff, List<Hello> hellos) {
    Proposal present = last == null ? new Proposal(cutoff, seating.latest()) : last;
    List<Seat> seats = new ArrayList<>();
    for (long voter : members.voters().stream().sorted().toList()) {
      hellos.stream()
          .filter(hello -> hello.server() == voter && hello.generation() == generation)
          .map(hello -> new Seat(voter, hello.ledger()))
          .findAny()
          .or(() -> present.seats.stream().filter(seat -> seat.server() == voter).findAny())
          .filter(seat -> !Seating.holds(seats, seat.ledger()))
          .ifPresent(seats::add);
    }
    Proposal wanted = new Proposal(Math.max(present.cutoff, settledSerial(members, hellos)), seats);
    if (wanted.equals(last)
        || !new Seating(List.of(seats), seating.inTouch(), seating.resigned()).canCommit()) {
      return null;
    }
    last = wanted;
    return wanted;
  }

  /** The lowest serial of all members' bundles once that has stood for a while, or else 0. */
  private long settledSerial(Members members, List<Hello> hellos) {
    Set<Long> heard = hellos.stream().map(Hello::server).collect(Collectors.toSet());
    long least =
        heard.containsAll(members.all())
            ? hellos.stream().mapToLong(Hello::serial).min().orElse(0)
            : 0;
    if (least != leastSerial) {
      leastSerial = least;
      agreed.end();
    }
    return agreed.hasLasted(BEFORE_A_NEW_CUTOFF) ? least : 0;
  }
}

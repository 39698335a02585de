package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/** Ledger n first runs on server n, and ledger 10 + n is its successor. */
class UsherTest {
  private static final long GENERATION = 4;
  private static final List<Seat> THREE = List.of(seat(1), seat(2), seat(3));

  private record Voters(Set<Long> voters) implements Members {
    @Override
    public long self() {
      return 1;
    }

    @Override
    public Set<Long> all() {
      return voters;
    }

    @Override
    public Socket dial(long server) throws IOException {
      throw new IOException("no network");
    }
  }

  private final Usher usher = new Usher(GENERATION);

  @Test
  void aTermHasOneRecordEvenIfNothingChanges() {
    assertThat(next(Set.of(1L, 2L, 3L), ready(1), ready(2), ready(3))).isEqualTo(THREE);
    assertThat(next(Set.of(1L, 2L, 3L), ready(1), ready(2), ready(3))).isNull();
  }

  @Test
  void aSeatStaysUntilItsSuccessorIsInThisGeneration() {
    assertThat(next(Set.of(1L, 2L, 3L), ready(1), ready(2))).isEqualTo(THREE);
    assertThat(next(Set.of(1L, 2L, 3L), ready(1), ready(2), hello(13, GENERATION - 1))).isNull();
    assertThat(next(Set.of(1L, 2L, 3L), ready(1), ready(2), ready(13)))
        .containsExactly(seat(1), seat(2), seat(13));
  }

  @Test
  void seatsFollowTheVotersAndLeaveObserversOut() {
    assertThat(next(Set.of(1L, 2L, 4L), ready(1), ready(2), ready(3), ready(4), ready(5)))
        .containsExactly(seat(1), seat(2), seat(4));
  }

  @Test
  void seatsThatCouldNotCommitAreNotProposed() {
    assertThat(next(Set.of(1L, 3L), ready(1), ready(2))).isNull();
  }

  @Test
  void eachSetInTheTailNeedsItsOwnMajority() {
    List<List<Seat>> sets = List.of(THREE, List.of(seat(11), seat(2), seat(3)));
    Seating seating = new Seating(sets, Set.of(id(3), id(11)), Set.of(id(1)));
    assertThat(seating.canCommit()).isFalse();
    assertThat(seating.isOver()).isFalse();
    assertThat(seating.canEndCleanly()).isTrue();

    Seating stopped = new Seating(sets, Set.of(), Set.of(id(1), id(2)));
    assertThat(stopped.isOver()).isTrue();
    assertThat(stopped.canEndCleanly()).isFalse();
  }

  private @Nullable List<Seat> next(Set<Long> voters, Hello... hellos) {
    Set<UUID> inTouch = List.of(hellos).stream().map(Hello::ledger).collect(Collectors.toSet());
    Seating seating = new Seating(List.of(THREE), inTouch, Set.of());
    Usher.Proposal proposal = usher.next(new Voters(voters), seating, 0, List.of(hellos));
    return proposal == null ? null : proposal.seats();
  }

  private static Hello ready(int ledger) {
    return hello(ledger, GENERATION);
  }

  private static Hello hello(int ledger, long generation) {
    Statement.Point point = new Statement.Point(0, 0, new byte[0]);
    Statement statement =
        new Statement(id(ledger), generation, id(0), point, point, 0, 0, false, THREE, new byte[0]);
    return new Hello(ledger % 10, 1, id(ledger), false, statement, List.of());
  }

  private static Seat seat(int ledger) {
    return new Seat(ledger % 10, id(ledger));
  }

  private static UUID id(int ledger) {
    return new UUID(1, ledger);
  }
}

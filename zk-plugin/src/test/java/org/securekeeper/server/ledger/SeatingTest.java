package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/** Ledger n first runs on server n, and ledger 10 + n is its successor. */
class SeatingTest {
  private static final UUID GENERATION = new UUID(4, 4);
  private static final Map<Long, Long> ALIKE = Map.of(1L, 1L, 2L, 1L, 3L, 1L);
  private static final List<Seat> THREE = List.of(seat(1), seat(2), seat(3));

  @Test
  void aSeatStaysUntilItsSuccessorIsInThisGeneration() {
    assertThat(wanted(ALIKE, ready(1), ready(2))).isEqualTo(THREE);
    assertThat(wanted(ALIKE, ready(1), ready(2), hello(13, new UUID(3, 3), true))).isEqualTo(THREE);
    assertThat(wanted(ALIKE, ready(1), ready(2), ready(13)))
        .containsExactly(seat(1), seat(2), seat(13));
  }

  @Test
  void seatsFollowTheWeightsAndLeaveObserversOut() {
    Map<Long, Long> weights = Map.of(1L, 10L, 2L, 0L, 4L, 20L, 5L, 10L);
    assertThat(wanted(weights, ready(1), ready(2), ready(3), ready(4)))
        .containsExactly(seat(1), seat(4), seat(4), new Seat(5, Seating.VACANT));
  }

  @Test
  void eachSetInTheTailNeedsItsOwnMajority() {
    List<List<Seat>> sets = List.of(THREE, List.of(seat(11), seat(2), seat(3)));
    Voters voters = Voters.weighing(3, ALIKE);
    Seating seating = new Seating(sets, voters, List.of(ready(3), ready(11)), Set.of(id(1)));
    assertThat(seating.canCommit()).isFalse();
    assertThat(seating.isOver()).isFalse();
    assertThat(seating.canEndCleanly()).isTrue();

    Seating crashed = new Seating(sets, voters, List.of(ready(3), ready(11), ready(12)), Set.of());
    assertThat(crashed.isLost()).isTrue();
    assertThat(crashed.canEndCleanly()).isFalse();
  }

  @Test
  void aLeaderWaitsForMostFoundersUnlessAPeerCouldNeverJoinThem() {
    Statement offered = ready(1).statement();
    UUID other = new UUID(3, 3);
    assertThat(seating(ALIKE, ready(1), ready(2)).founders(offered))
        .contains(List.of(seat(1), seat(2), new Seat(3, Seating.VACANT)));
    assertThat(seating(ALIKE, ready(1), hello(2, other, true)).founders(offered)).isEmpty();
    assertThat(seating(ALIKE, ready(1), hello(2, other, false)).founders(offered))
        .contains(List.of());
  }

  @Test
  void aHelloOnlyAddsToThatOfAnEarlierRelease() throws IOException {
    byte[] earlier = new FieldWriter().i64(2).i64(7).id(id(2)).i32(1).i32(0).i32(0).toBytes();
    Hello hello = Hello.decode(earlier);
    assertThat(hello).isEqualTo(new Hello(2, 7, id(2), true, null, List.of(), false, null));
    assertThat(Arrays.copyOf(hello.encode(), earlier.length)).isEqualTo(earlier);
    assertThat(Hello.decode(hello.encode()).sharesShelf()).isTrue();
  }

  private static List<Seat> wanted(Map<Long, Long> weights, Hello... hellos) {
    return seating(weights, hellos).wanted(GENERATION, THREE);
  }

  private static Seating seating(Map<Long, Long> weights, Hello... hellos) {
    return new Seating(List.of(THREE), Voters.weighing(1, weights), List.of(hellos), Set.of());
  }

  private static Hello ready(int ledger) {
    return hello(ledger, GENERATION, true);
  }

  private static Hello hello(int ledger, UUID generation, boolean sharesShelf) {
    Statement.Point point = new Statement.Point(0, 0, new byte[0]);
    Statement statement =
        new Statement(
            id(ledger),
            4,
            generation,
            point,
            point,
            0,
            0,
            false,
            THREE,
            Statement.Notable.NONE,
            new byte[0]);
    return new Hello(ledger % 10, 1, id(ledger), false, statement, List.of(), sharesShelf, null);
  }

  private static Seat seat(int ledger) {
    return new Seat(ledger % 10, id(ledger));
  }

  private static UUID id(int ledger) {
    return new UUID(1, ledger);
  }
}

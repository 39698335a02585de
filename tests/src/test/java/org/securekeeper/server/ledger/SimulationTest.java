package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** Plays many a {@link Simulation}. docs/testing.md says how to play one seed again. */
class SimulationTest {
  private static final int MOST_FAILURES = 10;
  private static final Logger LEDGERS =
      (Logger) LoggerFactory.getLogger(Steward.class.getPackageName());

  @BeforeAll
  static void quiet() {
    LEDGERS.setLevel(Level.OFF);
  }

  @AfterAll
  static void speak() {
    LEDGERS.setLevel(null);
  }

  @Test
  void anHonestClusterNeedsAPersonOnlyAfterLosingMostLedgers() throws Exception {
    assertThat(play(0, 2_000))
        .containsKeys(
            "ask after a stop",
            "witness after a crash",
            "trust-hosts after a crash",
            "a person's recovery",
            "a minority gone",
            "a late ledger",
            "a peer's log",
            "a full ledger");
  }

  @Test
  void anEndorsementOfAnAbandonedPlantingHoldsNobodyUp() throws Exception {
    assertThat(play(78_331, 1)).isNotEmpty();
  }

  @Test
  @Tag("long")
  void norOnAnyOfManyMoreDays() throws Exception {
    assertThat(play(Long.getLong("simulation.first", 0), Long.getLong("simulation.seeds", 100_000)))
        .isNotEmpty();
  }

  /** Returns how many seeds came to each thing. */
  private static Map<String, Integer> play(long first, long count) throws Exception {
    Map<String, Integer> reached = new TreeMap<>();
    List<Long> failed = new ArrayList<>();
    for (long seed = first; seed < first + count && failed.size() < MOST_FAILURES; seed++) {
      Simulation day = new Simulation(seed);
      try (day) {
        day.play();
      } catch (AssertionError | RuntimeException e) {
        failed.add(seed);
        System.out.printf("Seed %d: %s%n%s%n", seed, Throwables.getStackTrace(e), day.story());
      }
      day.reached.forEach(outcome -> reached.merge(outcome, 1, Integer::sum));
    }
    assertThat(failed).as("seeds that fail, whose stories are in the output").isEmpty();
    System.out.printf("%d seeds from %d came to %s%n", count, first, reached);
    return reached;
  }
}

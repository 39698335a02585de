package org.securekeeper.bench;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** A finished row. Round i of each system ran in the same pass over the systems. */
record Comparison(Row row, Map<Contender, List<Round>> rounds) {
  List<Contender> systems() {
    return rounds.keySet().stream().sorted().toList();
  }

  List<Round> of(Contender system) {
    return Objects.requireNonNull(rounds.get(system));
  }

  Spread spread(Contender system, ToDoubleFunction<Round> measure) {
    return Spread.of(of(system).stream().mapToDouble(measure));
  }

  long errors(Contender system) {
    return of(system).stream().mapToLong(Round::errors).sum();
  }

  long errors() {
    return systems().stream().mapToLong(this::errors).sum();
  }

  /** At a fixed rate every system has the same throughput, so p99 is compared instead. */
  boolean comparesLatency() {
    return row.workload() == Workload.LATENCY;
  }

  /** The better of stock's TLS providers in this row. */
  Optional<Contender> baseline() {
    int sign = comparesLatency() ? -1 : 1;
    return systems().stream()
        .filter(Contender::canBeBaseline)
        .max(Comparator.comparingDouble(system -> sign * spread(system, this::score).median()));
  }

  /**
   * Divides pass by pass, which cancels drift in the machine's speed. The control is divided by its
   * twin, so that it shows nothing but noise.
   */
  Optional<Spread> ratio(Contender system) {
    if (!rounds.containsKey(system)) {
      return Optional.empty();
    }
    return (system == Contender.CONTROL ? Optional.of(Contender.STOCK_OPENSSL) : baseline())
        .map(
            base ->
                Spread.of(
                    IntStream.range(0, of(system).size())
                        .mapToDouble(i -> score(of(system).get(i)) / score(of(base).get(i)))));
  }

  private double score(Round round) {
    return comparesLatency() ? round.p99Millis() : round.throughput();
  }
}

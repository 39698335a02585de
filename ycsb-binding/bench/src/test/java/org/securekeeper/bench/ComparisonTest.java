package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.securekeeper.bench.Contender.CONTROL;
import static org.securekeeper.bench.Contender.SOFTWARE;
import static org.securekeeper.bench.Contender.STOCK_JDK;
import static org.securekeeper.bench.Contender.STOCK_OPENSSL;
import static org.securekeeper.bench.Contender.STOCK_PLAIN;
import static org.securekeeper.bench.Results.p99s;
import static org.securekeeper.bench.Results.steady;
import static org.securekeeper.bench.Results.throughputs;

import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class ComparisonTest {
  private static final Row LATENCY = Row.usual(Workload.LATENCY);

  @Test
  void spreadIsTheMedianAndTheRange() {
    assertThat(Spread.of(DoubleStream.of(9, 1, 2))).isEqualTo(new Spread(2, 1, 9));
    assertThat(Spread.of(DoubleStream.of(9, 1, 2, 4))).isEqualTo(new Spread(3, 1, 9));
    assertThat(Spread.of(DoubleStream.of(7))).isEqualTo(new Spread(7, 7, 7));
  }

  @Test
  void anErrorIsNoOperationAndHasNoLatency() {
    Tally tally = new Tally();
    Tally other = new Tally();
    for (int millis = 1; millis <= 100; millis++) {
      tally.add(millis * 1_000_000L, true);
      other.add(60_000_000_000L, false);
    }
    tally.addAll(other);

    assertThat(tally.operations()).isEqualTo(100);
    assertThat(tally.errors()).isEqualTo(100);
    assertThat(tally.percentileMillis(50)).isCloseTo(50, within(0.1));
    assertThat(tally.percentileMillis(99)).isCloseTo(99, within(0.1));
  }

  @Test
  void ratiosArePassByPassToTheFasterTlsProvider() {
    Comparison result =
        new Comparison(
            Plan.PIPELINED,
            Map.of(
                STOCK_PLAIN, throughputs(900, 900, 900),
                STOCK_JDK, throughputs(100, 200, 400),
                STOCK_OPENSSL, throughputs(100, 100, 1000),
                CONTROL, throughputs(100, 150, 500),
                SOFTWARE, throughputs(300, 100, 800)));

    assertThat(result.baseline()).contains(STOCK_JDK);
    assertThat(result.ratio(SOFTWARE)).contains(new Spread(2, 0.5, 3));
    assertThat(result.ratio(CONTROL)).as("to its twin").contains(new Spread(1, 0.5, 1.5));
    assertThat(result.spread(SOFTWARE, Round::serverMicrosPerOperation).max()).isEqualTo(5000);
  }

  @Test
  void withoutStockOverTlsThereIsNoRatio() {
    Comparison result =
        new Comparison(Plan.SYNC, Map.of(STOCK_PLAIN, throughputs(1), SOFTWARE, throughputs(2)));

    assertThat(result.ratio(SOFTWARE)).isEmpty();
  }

  @Test
  void latencyIsComparedWithTheLowerTail() {
    Comparison result =
        new Comparison(
            LATENCY,
            Map.of(
                STOCK_JDK, p99s(8, 8, 8, 8, 8),
                STOCK_OPENSSL, p99s(4, 4, 4, 4, 4),
                SOFTWARE, p99s(5, 5, 5, 5, 5)));

    assertThat(result.ratio(SOFTWARE).orElseThrow().median()).isEqualTo(1.25);
  }

  @Test
  void latencyIsPacedAtHalfOfStocksPeakWithTheSameClients() {
    List<Comparison> earlier =
        List.of(steady(Plan.PIPELINED, 9000, SOFTWARE, 1), steady(Plan.SYNC, 600, SOFTWARE, 5000));

    assertThat(Benchmark.pace(LATENCY, earlier)).isEqualTo(300);
  }
}

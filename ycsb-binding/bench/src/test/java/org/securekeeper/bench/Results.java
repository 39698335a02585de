package org.securekeeper.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Made-up rounds, for tests of the arithmetic. */
final class Results {
  private Results() {}

  /** Rounds of two seconds with these throughputs, and one second of server CPU. */
  static List<Round> throughputs(long... perSecond) {
    return Arrays.stream(perSecond).mapToObj(n -> new Round(2 * n, 0, 2, 1, 9, 1, 0.5)).toList();
  }

  static List<Round> p99s(double... millis) {
    return Arrays.stream(millis).mapToObj(p99 -> new Round(100, 0, 1, 1, p99, 1, 1)).toList();
  }

  /** Five equal rounds, in which stock's faster provider reaches {@code stock}. */
  static Comparison steady(Row row, long stock, Contender system, long own) {
    return new Comparison(
        row,
        Map.of(
            Contender.STOCK_JDK,
            fiveTimes(stock / 2),
            Contender.STOCK_OPENSSL,
            fiveTimes(stock),
            system,
            fiveTimes(own)));
  }

  private static List<Round> fiveTimes(long n) {
    return throughputs(n, n, n, n, n);
  }
}

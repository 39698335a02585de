package org.securekeeper.bench;

import org.HdrHistogram.Histogram;

/** What one thread saw in a round. An error is no operation, and has no latency. */
final class Tally {
  private final Histogram micros = new Histogram(3);
  private long errors;

  void add(long nanos, boolean right) {
    if (right) {
      micros.recordValue(nanos / 1000);
    } else {
      errors++;
    }
  }

  void addAll(Tally other) {
    micros.add(other.micros);
    errors += other.errors;
  }

  long operations() {
    return micros.getTotalCount();
  }

  long errors() {
    return errors;
  }

  double percentileMillis(double percentile) {
    return micros.getValueAtPercentile(percentile) / 1000.0;
  }
}

package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class MeterTest {
  @Test
  void anErrorInPracticeIsReportedOnceAndAnOperationNever() {
    Meter meter = new Meter(() -> Duration.ZERO);
    meter.practise(oneCall(false), Duration.ZERO);
    meter.practise(oneCall(true), Duration.ZERO);

    Round first = meter.measure(oneCall(true), Duration.ZERO);

    assertThat(first.errors()).isEqualTo(1);
    assertThat(first.operations()).isEqualTo(1);
    assertThat(meter.measure(oneCall(true), Duration.ZERO).errors()).isZero();
  }

  private static Load oneCall(boolean right) {
    return length -> {
      Tally tally = new Tally();
      tally.add(1_000_000, right);
      return tally;
    };
  }
}

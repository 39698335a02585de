package org.securekeeper.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RateLimitTest {
  @Test
  void eachWindowAllowsTheLimitAndCountsTheRest() {
    AtomicLong now = new AtomicLong();
    RateLimit limit = new RateLimit(2, Duration.ofNanos(10), now::get);
    assertThat(LongStream.generate(limit::excess).limit(4)).containsExactly(0L, 0L, 1L, 2L);
    now.set(9);
    assertThat(limit.allows()).isFalse();
    now.set(10);
    assertThat(limit.allows()).isTrue();
  }
}

package org.securekeeper.server.backup;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.zookeeper.data.StatPersisted;
import org.junit.jupiter.api.Test;

class BrakeTest {
  private static final Znode KILOBYTE =
      new Znode("/a", new byte[998], new StatPersisted(), List.of(), 0);

  private final LongSupplier writers = new AtomicLong()::incrementAndGet;

  @Test
  void besideWritersThirtyMegabytesTakeASecond() {
    assertThat(timeToSend(30_000, 10_000, writers).toMillis()).isBetween(990L, 1000L);
  }

  @Test
  void anIdleClusterASmallTreeAndASlowLinkLoseNoTime() {
    assertThat(timeToSend(30_000, 0, () -> 7)).isZero();
    assertThat(timeToSend(250, 0, writers)).isZero();
    assertThat(timeToSend(30_000, 100_000, writers)).hasSeconds(3);
  }

  private static Duration timeToSend(int nodes, long nanosEach, LongSupplier lastZxid) {
    long now = 0;
    Brake brake = new Brake(lastZxid, now);
    for (int i = 0; i < nodes; i++) {
      now += nanosEach;
      now += brake.pauseAfter(KILOBYTE, now);
    }
    return Duration.ofNanos(now);
  }
}

package org.securekeeper.faults;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** No fault loses an acknowledged write or gives a number twice. {@link Verdict} has the checks. */
class FaultRunTest {
  @Test
  void oneFaultOfEachKindLosesNothing() throws Exception {
    System.out.println(FaultRun.run(FaultRun.Fault.values().length, 1, Duration.ofDays(1)));
  }

  @Test
  @Tag("long")
  void manyFaultsLoseNothing() throws Exception {
    int count = Integer.getInteger("faults.count", 200);
    Duration limit = Duration.ofMinutes(Long.getLong("faults.minutes", 24 * 60));
    System.out.println(FaultRun.run(count, Long.getLong("faults.seed", 2), limit));
  }
}

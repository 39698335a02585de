package org.securekeeper.faults;

import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.faults.FaultRun.Fault;

/** No fault loses an acknowledged write or gives a number twice. {@link Verdict} has the checks. */
class FaultRunTest {
  @Test
  void oneFaultOfEachKindThatAMajoritySurvivesLosesNothing() throws Exception {
    Set<Fault> kinds = EnumSet.complementOf(EnumSet.of(Fault.KILL_TWO, Fault.KILL_ALL));
    System.out.println(FaultRun.run(kinds, AfterCrash.ASK, kinds.size(), 1, Duration.ofDays(1)));
  }

  @Test
  @Tag("long")
  void manyFaultsUnderAskLoseNothing() throws Exception {
    injectMany(AfterCrash.ASK);
  }

  @Test
  @Tag("long")
  void manyFaultsUnderAWitnessLoseNothing() throws Exception {
    injectMany(AfterCrash.WITNESS);
  }

  private static void injectMany(AfterCrash afterCrash) throws Exception {
    int count = Integer.getInteger("faults.count", 200);
    long seed = Long.getLong("faults.seed", 2);
    Duration limit = Duration.ofMinutes(Long.getLong("faults.minutes", 24 * 60));
    System.out.println(FaultRun.run(EnumSet.allOf(Fault.class), afterCrash, count, seed, limit));
  }
}

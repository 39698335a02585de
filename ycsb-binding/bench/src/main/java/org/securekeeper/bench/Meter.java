package org.securekeeper.bench;

import java.time.Duration;
import java.util.function.Supplier;

/** Runs one system's rounds, and measures those that count. */
final class Meter {
  private final Supplier<Duration> serverCpuTime;
  private long unreportedErrors;

  Meter(Supplier<Duration> serverCpuTime) {
    this.serverCpuTime = serverCpuTime;
  }

  /** The speed of this round is thrown away, but its errors are charged to the next that counts. */
  void practise(Load load, Duration length) {
    load.prepare(length);
    unreportedErrors += load.run(length).errors();
  }

  /** Runs from idle to idle, so the time and the CPU belong to exactly the counted operations. */
  Round measure(Load load, Duration length) {
    load.prepare(length);
    Duration server = serverCpuTime.get();
    Duration own = ownCpuTime();
    long start = System.nanoTime();
    Tally tally = load.run(length);
    long errors = tally.errors() + unreportedErrors;
    unreportedErrors = 0;
    return new Round(
        tally.operations(),
        errors,
        (System.nanoTime() - start) / 1e9,
        tally.percentileMillis(50),
        tally.percentileMillis(99),
        serverCpuTime.get().minus(server).toNanos() / 1e9,
        ownCpuTime().minus(own).toNanos() / 1e9);
  }

  static Duration ownCpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}

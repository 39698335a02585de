package org.securekeeper.base;

import java.time.Duration;
import java.util.function.LongSupplier;

/** Allows so many events in each window of time. */
public final class RateLimit {
  private final int limit;
  private final long windowNanos;
  private final LongSupplier clock;
  private long windowStart;
  private long count;

  public RateLimit(int limit, Duration window) {
    this(limit, window, System::nanoTime);
  }

  RateLimit(int limit, Duration window, LongSupplier clock) {
    this.limit = limit;
    this.windowNanos = window.toNanos();
    this.clock = clock;
    windowStart = clock.getAsLong();
  }

  public static RateLimit perMinute(int limit) {
    return new RateLimit(limit, Duration.ofMinutes(1));
  }

  public boolean allows() {
    return excess() == 0;
  }

  /** Counts one event, and returns by how many this window's events now exceed the limit. */
  public synchronized long excess() {
    long now = clock.getAsLong();
    if (now - windowStart >= windowNanos) {
      windowStart = now;
      count = 0;
    }
    return Math.max(0, ++count - limit);
  }
}

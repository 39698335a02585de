package org.securekeeper.admin.owner;

import java.util.concurrent.TimeUnit;

/** Allows so many events in a minute. */
final class RateLimit {
  private final int limit;
  private long minuteStart = System.nanoTime();
  private int count;

  RateLimit(int limit) {
    this.limit = limit;
  }

  synchronized boolean allows() {
    long now = System.nanoTime();
    if (now - minuteStart >= TimeUnit.MINUTES.toNanos(1)) {
      minuteStart = now;
      count = 0;
    }
    if (count == limit) {
      return false;
    }
    count++;
    return true;
  }
}

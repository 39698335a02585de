package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;

/**
 * Keeps each migrated session small enough to expire. Its end is one transaction with all its
 * ephemeral paths, and a server cannot start from a log with a transaction that it cannot read.
 */
final class SessionBudget {
  /** ZooKeeper's default {@code jute.maxbuffer}. */
  static final long PLAIN = 0xfffff;

  /** What a SecureKeeper leader allows by default. */
  static final long ENCRYPTED = 24 * PLAIN;

  private final long limit;
  private final Map<Long, Long> spent = new HashMap<>();

  SessionBudget(long limit) {
    this.limit = limit;
  }

  boolean admits(long session, String storedPath) {
    long cost = Integer.BYTES + (long) storedPath.getBytes(UTF_8).length;
    return spent.merge(session, cost, Long::sum) <= limit;
  }
}

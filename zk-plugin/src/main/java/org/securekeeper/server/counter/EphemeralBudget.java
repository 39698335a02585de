package org.securekeeper.server.counter;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Closing a session logs all its ephemeral paths in one transaction, and a server cannot start from
 * a log that holds one too large to read. So the leader bounds those paths. Counting them holds up
 * every writer, so it is done once for a session, and the sum is kept exact. One thread uses this.
 */
final class EphemeralBudget {
  private record Change(long session, long bytes) {}

  private final long limit;
  private final LongFunction<? extends Collection<String>> pathsOfSession;
  private final Map<Long, Long> spent = new HashMap<>();
  private final List<Change> changes = new ArrayList<>();
  private long transaction;

  EphemeralBudget(long limit, LongFunction<? extends Collection<String>> pathsOfSession) {
    this.limit = limit;
    this.pathsOfSession = pathsOfSession;
  }

  /** Starts a step of a transaction. The steps of a multi share a zxid, and fail together. */
  void begin(long zxid) {
    if (zxid != transaction) {
      transaction = zxid;
      changes.clear();
    }
  }

  /** Charges the session for a create. If this returns false, the transaction must fail. */
  boolean admit(long session, String path) {
    return change(session, cost(path)) <= limit;
  }

  /** Call this before ZooKeeper prepares the delete. */
  void release(long session, String path) {
    change(session, -cost(path));
  }

  /** Takes back all steps of the current transaction. */
  void rollBack() {
    changes.forEach(change -> spent.merge(change.session, -change.bytes, Long::sum));
    // A create can come after its session's close, which must not leave an entry for ever.
    changes.forEach(change -> spent.remove(change.session, 0L));
    changes.clear();
  }

  void forget(long session) {
    spent.remove(session);
  }

  private long change(long session, long bytes) {
    spent.computeIfAbsent(
        session, id -> pathsOfSession.apply(id).stream().mapToLong(EphemeralBudget::cost).sum());
    changes.add(new Change(session, bytes));
    return spent.merge(session, bytes, Long::sum);
  }

  /** Stored paths are ASCII. */
  private static long cost(String path) {
    return (long) Integer.BYTES + path.length();
  }
}

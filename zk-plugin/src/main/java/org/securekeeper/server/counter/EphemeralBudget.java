package org.securekeeper.server.counter;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Closing a session logs all its ephemeral paths in one transaction, and a server cannot start from
 * a log that holds one too large to read. So the leader bounds those paths. One thread uses this.
 */
final class EphemeralBudget {
  private final long limit;
  private final LongFunction<? extends Collection<String>> pathsOfSession;

  /** Upper bounds: deletes and failed creates are noticed only by counting again, which is slow. */
  private final Map<Long, Long> spent = new HashMap<>();

  EphemeralBudget(long limit, LongFunction<? extends Collection<String>> pathsOfSession) {
    this.limit = limit;
    this.pathsOfSession = pathsOfSession;
  }

  /** Charges the session for one more ephemeral, unless that would take it past the limit. */
  boolean admit(long session, String path) {
    Long bytes = spent.get(session);
    if (bytes == null || bytes + cost(path) > limit) {
      bytes = pathsOfSession.apply(session).stream().mapToLong(EphemeralBudget::cost).sum();
      if (bytes + cost(path) > limit) {
        return false;
      }
    }
    spent.put(session, bytes + cost(path));
    return true;
  }

  void forget(long session) {
    spent.remove(session);
  }

  /** Stored paths are ASCII. */
  private static long cost(String path) {
    return (long) Integer.BYTES + path.length();
  }
}

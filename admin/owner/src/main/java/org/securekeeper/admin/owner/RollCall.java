package org.securekeeper.admin.owner;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.securekeeper.admin.owner.Admission.Admitted;

/**
 * Holds a new service back until each replica has had time to show its receipt. Otherwise a folder
 * from a backup would provision whoever asks first.
 */
final class RollCall {
  /** A replica asks twice a second, or every two seconds while it is refused. */
  private static final Duration LONGEST = Duration.ofMillis(2500);

  private final long start = System.nanoTime();
  private final Set<String> heard = ConcurrentHashMap.newKeySet();

  /** Counts this replica as heard, and returns whether the service may decide. */
  boolean isOverWith(Admitted admitted) {
    heard.add(admitted.replica.name());
    return System.nanoTime() - start > LONGEST.toNanos()
        || heard.containsAll(admitted.state.roster().names());
  }
}

package org.securekeeper.server.monitor;

import java.util.HashMap;
import java.util.Map;

/**
 * Keeps any one client from filling the audit trail's disk. A client may have as many bytes in the
 * trail as the disk still has free, so it stops at half of the room that the others leave it.
 */
public final class TrailShares {
  private final Map<String, Long> used = new HashMap<>();
  private long free = Long.MAX_VALUE;
  private long kept;

  /** Counts a record. Returns whether its client may be served further. */
  public synchronized boolean charge(String client, int bytes) {
    if (bytes > 0) {
      used.merge(client, (long) bytes, Long::sum);
      free -= bytes;
    }
    return used.getOrDefault(client, 0L) <= Math.max(0, free);
  }

  /** Takes note of the disk's free bytes, and of those in the trail's files. */
  synchronized void measured(long freeBytes, long keptBytes) {
    if (keptBytes < kept) {
      // Nobody knows whose records have gone, so all clients get back the same part.
      double left = (double) keptBytes / kept;
      used.replaceAll((client, bytes) -> (long) (bytes * left));
      used.values().removeIf(bytes -> bytes == 0);
    }
    free = freeBytes;
    kept = keptBytes;
  }
}

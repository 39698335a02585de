package org.securekeeper.server.backup;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Slows a backup while clients write, so that it leaves most of the machine to them. */
final class Brake {
  private static final long BYTES_A_SECOND = 30_000_000;
  private static final int STRETCH_BYTES = 256 << 10;

  private final LongSupplier lastZxid;
  private long bytes;
  private long zxid;
  private long stretchStart;

  Brake(LongSupplier lastZxid, long nanoTime) {
    this.lastZxid = lastZxid;
    zxid = lastZxid.getAsLong();
    stretchStart = nanoTime;
  }

  /** In nanoseconds. Only a stretch of nodes in which something was written ends with a pause. */
  long pauseAfter(Znode sent, long nanoTime) {
    bytes += sent.path().length() + (sent.data() == null ? 0 : sent.data().length);
    if (bytes < STRETCH_BYTES) {
      return 0;
    }
    long before = zxid;
    zxid = lastZxid.getAsLong();
    long due = stretchStart + TimeUnit.SECONDS.toNanos(bytes) / BYTES_A_SECOND;
    long pause = zxid == before ? 0 : Math.max(0, due - nanoTime);
    bytes = 0;
    stretchStart = nanoTime + pause;
    return pause;
  }
}

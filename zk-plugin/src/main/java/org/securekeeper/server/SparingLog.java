package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Warnings that clients or damaged data can set off at will, kept from filling the disk. */
final class SparingLog {
  private static final int LINES_PER_WINDOW = 20;
  private static final long WINDOW_NANOS = SECONDS.toNanos(10);

  private final Logger log;
  private long windowStart = System.nanoTime();
  private long lines;

  SparingLog(Logger log) {
    this.log = log;
  }

  void warn(String format, @Nullable Object... arguments) {
    long line = count();
    if (line <= LINES_PER_WINDOW) {
      log.warn(format, arguments);
    } else if (line == LINES_PER_WINDOW + 1) {
      log.warn("Leaving out more such warnings for up to 10 seconds; the metrics count them all");
    }
  }

  private synchronized long count() {
    long now = System.nanoTime();
    if (now - windowStart > WINDOW_NANOS) {
      windowStart = now;
      lines = 0;
    }
    return ++lines;
  }

  /** Text from outside, with all that could forge a log line or steer a terminal replaced. */
  static String printable(String text) {
    return text.replaceAll("[^\\x20-\\x7e]", "?");
  }
}

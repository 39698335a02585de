package org.securekeeper.server.monitor;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.RateLimit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warnings that clients or damaged data can set off at will, kept from filling the disk. */
public final class SparingLog {
  private final RateLimit lines = new RateLimit(20, Duration.ofSeconds(10));
  private final Logger log;

  public SparingLog(Class<?> source) {
    log = LoggerFactory.getLogger(source);
  }

  public void warn(String format, @Nullable Object... arguments) {
    long excess = lines.excess();
    if (excess == 0) {
      log.warn(format, arguments);
    } else if (excess == 1) {
      log.warn("Leaving out more such warnings for up to 10 seconds; the metrics count them all");
    }
  }
}

package org.securekeeper.server.monitor;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one line with which a server that cannot go on says why. */
public final class LastWords {
  private static final Logger LOG = LoggerFactory.getLogger(LastWords.class);

  private LastWords() {}

  /** Also on standard error, since the log may be on the disk that has failed. */
  public static void say(@Nullable String reason) {
    LOG.error("SecureKeeper cannot run: {}", reason);
    System.err.println("SecureKeeper cannot run: " + reason);
  }
}

package org.securekeeper.bench;

import java.time.Duration;
import java.util.List;

/**
 * How every system is run and timed.
 *
 * @param warmUp load that each replica gets before the first row
 */
record Method(int rounds, Duration roundLength, Duration warmUp, List<String> jvmFlags) {
  /**
   * A collector without background threads, so that an idle server takes no CPU from a busy one.
   */
  static final List<String> USUAL_FLAGS =
      List.of("-XX:+UseParallelGC", "-Xms3g", "-Xmx3g", "-Xmn384m");
}

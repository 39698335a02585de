package org.securekeeper.bench;

import java.time.Duration;

/** One workload on one system, with its data loaded and its clients connected. */
interface Load extends AutoCloseable {
  /** Work that the next round needs and that is not measured. */
  default void prepare(Duration length) {}

  /** Starts operations for this long, and returns when the last has been answered. */
  Tally run(Duration length);

  /** Disconnects, and removes the nodes that rounds have made. */
  @Override
  default void close() {}
}

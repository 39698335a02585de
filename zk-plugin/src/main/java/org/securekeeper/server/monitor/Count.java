package org.securekeeper.server.monitor;

import java.util.concurrent.atomic.LongAdder;

/** Totals since the process began. Each is a metric, under its name in lower case. */
public enum Count {
  ECALLS,
  REPLIES,
  REPLY_BATCHES,
  HANDSHAKES,
  HANDSHAKE_FAILURES,
  INTEGRITY_FAILURES,
  LEDGER_LIES,
  DENIALS,
  ENCLAVE_DEATHS,
  REFUSED_CONNECTIONS,
  DROPPED_CONNECTIONS;

  @SuppressWarnings("ImmutableEnumChecker") // A JVM runs one server, as ZooKeeper's metrics assume.
  private final LongAdder total = new LongAdder();

  public void add(long amount) {
    total.add(amount);
  }

  public long total() {
    return total.sum();
  }
}

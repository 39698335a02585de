package org.apache.zookeeper.server;

import java.util.ArrayDeque;

/**
 * What one thread owes to others while it works through a batch. A thread that is woken for a
 * batch's first item runs at once and finds only that, and so passes on a batch of one. So each
 * stage wakes the next when its batch is done, or has lasted a few milliseconds.
 */
public final class Wakes {
  private static final ThreadLocal<Wakes> OWN = ThreadLocal.withInitial(Wakes::new);

  private static final long PATIENCE_NANOS = 5_000_000;

  private final ArrayDeque<Runnable> owed = new ArrayDeque<>();
  private boolean holding;
  private boolean paying;
  private long since;

  private Wakes() {}

  /**
   * Runs {@code wake} once for this thread's batch, or at once if it has none. It must not block.
   */
  public static void afterwards(Runnable wake) {
    Wakes own = OWN.get();
    if (!own.holding) {
      wake.run();
    } else if (own.owed.isEmpty()) {
      own.owed.add(wake);
      own.since = System.nanoTime();
    } else {
      if (!own.owed.contains(wake)) {
        own.owed.add(wake);
      }
      own.payIfOlder(PATIENCE_NANOS);
    }
  }

  /** Runs {@code work} as a batch, or as a part of the one that this thread has. */
  public static void batch(Runnable work) {
    if (OWN.get().holding) {
      work.run();
      return;
    }
    hold();
    try {
      work.run();
    } finally {
      release();
    }
  }

  /** Starts a batch or goes on with one. The thread must {@link #release} before it waits. */
  public static void hold() {
    hold(PATIENCE_NANOS);
  }

  static void hold(long patienceNanos) {
    Wakes own = OWN.get();
    own.holding = true;
    own.payIfOlder(patienceNanos);
  }

  public static void release() {
    Wakes own = OWN.get();
    try {
      own.pay();
    } finally {
      own.holding = false;
    }
  }

  private void payIfOlder(long nanos) {
    if (!owed.isEmpty() && !paying && System.nanoTime() - since > nanos) {
      pay();
    }
  }

  /** A wake may add others, which wait for its end. */
  private void pay() {
    paying = true;
    try {
      for (Runnable wake; (wake = owed.poll()) != null; ) {
        wake.run();
      }
    } finally {
      paying = false;
    }
  }
}

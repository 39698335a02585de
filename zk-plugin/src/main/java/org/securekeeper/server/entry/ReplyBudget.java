package org.securekeeper.server.entry;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that one connection's replies may take. Each connection has an allowance; what lies
 * beyond it comes out of one budget for the whole heap. A reply is charged on the thread that made
 * it, since ZooKeeper can fill the heap while the event loop is busy.
 */
final class ReplyBudget {
  static final long ALLOWANCE = 4 << 20;

  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** So far below zero that no later charge borrows anything. */
  private static final long CLOSED = Long.MIN_VALUE / 2;

  private static final AtomicLong borrowedByAll = new AtomicLong();

  private final AtomicLong charged = new AtomicLong();
  private volatile boolean overdrawn;

  /** Returns whether the reply may be kept. After one that may not, no later one may. */
  boolean admit(long cost) {
    long after = charge(cost);
    // One large listing gets more room than a client that has fallen behind and gets still more.
    if (after > ALLOWANCE && borrowedByAll.get() > HEAP / (after - cost > ALLOWANCE ? 4 : 3)) {
      overdrawn = true;
    }
    if (overdrawn) {
      charge(-cost);
      return false;
    }
    return after >= 0;
  }

  /** Gives what is charged afterwards. A negative number of bytes is a refund. */
  long charge(long bytes) {
    long after = charged.addAndGet(bytes);
    settle(after - bytes, after);
    return after;
  }

  long charged() {
    return charged.get();
  }

  /** Whether a reply has been refused, so that the connection must end. */
  boolean isOverdrawn() {
    return overdrawn;
  }

  /** Refunds everything, and admits nothing more. */
  void close() {
    settle(charged.getAndSet(CLOSED), CLOSED);
  }

  private static void settle(long before, long after) {
    long borrowed = Math.max(ALLOWANCE, after) - Math.max(ALLOWANCE, before);
    if (borrowed != 0) {
      borrowedByAll.addAndGet(borrowed);
    }
  }
}

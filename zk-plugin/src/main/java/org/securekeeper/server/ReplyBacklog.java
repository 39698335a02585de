package org.securekeeper.server;

import io.netty.buffer.ByteBuf;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Replies that a client has not taken yet. Each connection has an allowance; what lies beyond it
 * comes out of one budget for the whole heap.
 */
final class ReplyBacklog {
  private static final long ALLOWANCE = 4 << 20;
  private static final long BUDGET = Runtime.getRuntime().maxMemory() / 4;
  private static final AtomicLong borrowedByAll = new AtomicLong();

  private final ByteQueue queue = new ByteQueue();
  private long borrowed;

  /** Takes over the reply, and returns false if the client is too far behind to keep. */
  boolean add(ByteBuf reply) {
    boolean wasBehind = isBehind();
    queue.add(reply);
    settle();
    // One reply alone never costs the connection, however large a listing it is.
    return !wasBehind || borrowedByAll.get() <= BUDGET;
  }

  int moveTo(ByteBuf target, int limit) {
    int replies = queue.moveTo(target, limit);
    settle();
    return replies;
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Whether the client should be made to wait before it asks for more. */
  boolean isBehind() {
    return borrowed > 0;
  }

  void clear() {
    queue.clear();
    settle();
  }

  private void settle() {
    long needed = Math.max(0, queue.bytes() - ALLOWANCE);
    if (needed != borrowed) {
      borrowedByAll.addAndGet(needed - borrowed);
      borrowed = needed;
    }
  }
}

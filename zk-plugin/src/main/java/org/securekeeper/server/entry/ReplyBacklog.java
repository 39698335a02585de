package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Replies that a client has not taken yet. Each connection has an allowance; what lies beyond it
 * comes out of one budget for the whole heap.
 */
final class ReplyBacklog {
  private static final long ALLOWANCE = 4 << 20;
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** The heap that a reply takes besides its bytes: three times those of a watch event. */
  private static final int OVERHEAD = 256;

  private static final AtomicLong borrowedByAll = new AtomicLong();

  private final ArrayDeque<ByteBuffer[]> queue = new ArrayDeque<>();
  private long bytes;
  private long borrowed;

  /**
   * Takes the parts of a reply, and returns false if the client is too far behind to keep. Their
   * bytes are only read: ZooKeeper shares them between replies.
   */
  boolean add(ByteBuffer[] reply) {
    boolean wasBehind = isBehind();
    queue.add(reply);
    bytes += OVERHEAD;
    for (ByteBuffer part : reply) {
      bytes += part.remaining();
    }
    settle();
    // One large listing gets more room than a client that has fallen behind and gets still more.
    return !isBehind() || borrowedByAll.get() <= (wasBehind ? HEAP / 4 : HEAP / 3);
  }

  /** Makes one reply of a frame and the reply that it belongs to. */
  static ByteBuffer[] prepend(ByteBuffer frame, ByteBuffer[] reply) {
    ByteBuffer[] both = new ByteBuffer[1 + reply.length];
    both[0] = frame;
    System.arraycopy(reply, 0, both, 1, reply.length);
    return both;
  }

  /** Moves up to {@code limit} bytes, and returns how many replies that finished. */
  int moveTo(ByteBuf target, int limit) {
    int end = target.writerIndex() + limit;
    int finished = 0;
    while (!queue.isEmpty() && move(queue.getFirst(), target, end)) {
      queue.removeFirst();
      bytes -= OVERHEAD;
      finished++;
    }
    settle();
    return finished;
  }

  /** Returns whether all of the reply fitted before {@code end}. */
  private boolean move(ByteBuffer[] reply, ByteBuf target, int end) {
    for (ByteBuffer part : reply) {
      int length = Math.min(part.remaining(), end - target.writerIndex());
      target.writeBytes(part.array(), part.arrayOffset() + part.position(), length);
      bytes -= length;
      if (part.position(part.position() + length).hasRemaining()) {
        return false;
      }
    }
    return true;
  }

  long bytes() {
    return bytes;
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
    bytes = 0;
    settle();
  }

  private void settle() {
    long needed = Math.max(0, bytes - ALLOWANCE);
    if (needed != borrowed) {
      borrowedByAll.addAndGet(needed - borrowed);
      borrowed = needed;
    }
  }
}

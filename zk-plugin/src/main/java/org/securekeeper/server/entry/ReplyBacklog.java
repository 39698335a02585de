package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Replies that a client has not taken yet, on its event loop. */
final class ReplyBacklog {
  private final ReplyBudget budget;
  private final ArrayDeque<ByteBuffer[]> queue = new ArrayDeque<>();
  private long bytes;

  ReplyBacklog(ReplyBudget budget) {
    this.budget = budget;
  }

  /**
   * Takes the parts of a reply that the budget has admitted. Their bytes are only read: ZooKeeper
   * shares them between replies.
   */
  void add(@Nullable ByteBuffer voucher, ByteBuffer[] reply) {
    if (voucher != null) {
      budget.charge(voucher.remaining());
    }
    ByteBuffer[] parts = voucher == null ? reply : prepend(voucher, reply);
    queue.add(parts);
    bytes += ReplyBudget.cost(parts);
  }

  /** Makes one reply of a frame and the reply that it belongs to. */
  private static ByteBuffer[] prepend(ByteBuffer frame, ByteBuffer[] reply) {
    ByteBuffer[] both = new ByteBuffer[1 + reply.length];
    both[0] = frame;
    System.arraycopy(reply, 0, both, 1, reply.length);
    return both;
  }

  /** Moves up to {@code limit} bytes, and returns how many replies that finished. */
  int moveTo(ByteBuf target, int limit) {
    int end = target.writerIndex() + limit;
    int finished = 0;
    long before = bytes;
    while (!queue.isEmpty() && move(queue.getFirst(), target, end)) {
      queue.removeFirst();
      bytes -= ReplyBudget.OVERHEAD;
      finished++;
    }
    budget.charge(bytes - before);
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
    return bytes > ReplyBudget.ALLOWANCE;
  }

  /** Also refunds the replies that are still on their way here. */
  void close() {
    queue.clear();
    bytes = 0;
    budget.close();
  }
}

package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.ledger.Question;
import org.securekeeper.server.ledger.Vouchers;
import org.securekeeper.server.monitor.Count;

/**
 * A connection's replies and events, from ZooKeeper's threads until its event loop gives them to
 * the enclave. One that needs a voucher waits for it, with all that is behind it.
 */
final class Replies {
  /** The heap that a reply takes besides its bytes: three times those of a watch event. */
  private static final int OVERHEAD = 256;

  private static final int OVERHEAD_WITH_VOUCHER = 3 * OVERHEAD;

  /** The bytes of its parts are only read: ZooKeeper shares them between replies. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Reply(@Nullable Question question, ByteBuffer[] parts, long cost) {}

  private final Vouchers vouchers;
  private final Runnable onChange;
  private final ReplyBudget budget = new ReplyBudget();
  private final Queue<Reply> queue = new ConcurrentLinkedQueue<>();

  Replies(Vouchers vouchers, Runnable onChange) {
    this.vouchers = vouchers;
    this.onChange = onChange;
  }

  /** One thread at a time: the one that made the reply. */
  void add(ByteBuffer[] parts, long session, byte @Nullable [] query) {
    long cost = query == null ? OVERHEAD : OVERHEAD_WITH_VOUCHER;
    for (ByteBuffer part : parts) {
      cost += part.remaining();
    }
    if (budget.admit(cost)) {
      Question question = query == null ? null : vouchers.ask(session, query, onChange);
      queue.add(new Reply(question, parts, cost));
      if (question != null && vouchers.fetch(question)) {
        return;
      }
    }
    onChange.run();
  }

  boolean haveNext() {
    Reply next = queue.peek();
    return next != null && (next.question == null || next.question.frame() != null);
  }

  /** Whether the next will never get its voucher. */
  boolean areStuck() {
    Reply next = queue.peek();
    return next != null && next.question != null && vouchers.isLost(next.question);
  }

  /** Moves those that may go, each behind its voucher, as far as {@code target} has room. */
  void moveTo(ByteBuf target) {
    int finished = 0;
    while (haveNext() && move(queue.element(), target)) {
      budget.charge(-queue.remove().cost);
      finished++;
    }
    Count.REPLIES.add(finished);
    Count.REPLY_BATCHES.add(1);
  }

  /** Returns whether all of it has gone. */
  private static boolean move(Reply reply, ByteBuf target) {
    ByteBuffer voucher = reply.question == null ? null : reply.question.frame();
    boolean whole = voucher == null || move(voucher, target);
    for (ByteBuffer part : reply.parts) {
      whole = whole && move(part, target);
    }
    return whole;
  }

  private static boolean move(ByteBuffer part, ByteBuf target) {
    int length = Math.min(part.remaining(), target.writableBytes());
    target.writeBytes(part.array(), part.arrayOffset() + part.position(), length);
    return !part.position(part.position() + length).hasRemaining();
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** The heap that they take. */
  long bytes() {
    return budget.charged();
  }

  /** Whether one has been refused for want of heap, so that the connection must end. */
  boolean areOverdrawn() {
    return budget.isOverdrawn();
  }

  void close() {
    budget.close();
    queue.clear();
  }
}

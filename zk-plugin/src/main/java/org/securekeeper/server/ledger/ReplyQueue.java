package org.securekeeper.server.ledger;

import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.zookeeper.ClientCnxn;
import org.jspecify.annotations.Nullable;

/**
 * One connection's replies, on their way from ZooKeeper's threads to its event loop. With the
 * ledger on, a reply that needs a voucher waits here for it, with all that is behind it.
 */
public final class ReplyQueue {
  private static final int EVENT_QUERY = 4;

  /** An event's type, state and the length of its path. */
  private static final int EVENT_HEADER = 3 * Integer.BYTES;

  @SuppressWarnings("ArrayRecordComponent")
  private record Ask(int xid, byte[] query) {}

  /** A question with no feed is one that found no ledger. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Held(ByteBuffer[] reply, @Nullable Question question, @Nullable Feed feed) {}

  private final Supplier<@Nullable Feed> joined;
  private final LongSupplier session;
  private final Runnable onVoucher;
  private final Queue<Ask> asks = new ConcurrentLinkedQueue<>();
  private final Queue<Held> held = new ConcurrentLinkedQueue<>();
  private volatile boolean ledgered;

  ReplyQueue(Supplier<@Nullable Feed> joined, LongSupplier session, Runnable onVoucher) {
    this.joined = joined;
    this.session = session;
    this.onVoucher = onVoucher;
  }

  /** Notes what the entry enclave wants to know with a reply, before ZooKeeper gets the request. */
  public void expect(int xid, byte[] query) {
    asks.add(new Ask(xid, query));
    ledgered = true;
  }

  /** Call this on the thread that made the reply: the tree then stands as the reply saw it. */
  public void add(ByteBuffer[] reply) {
    if (!ledgered) {
      held.add(new Held(reply, null, null));
      return;
    }
    synchronized (this) {
      byte[] query = queryFor(reply);
      Question question =
          query == null ? null : new Question(session.getAsLong(), query, onVoucher);
      Feed feed = joined.get();
      held.add(new Held(reply, question, feed));
      if (question != null && feed != null) {
        feed.ask(question);
      }
    }
  }

  /**
   * Hands over the replies that may go, each with the frame of its voucher if it has one.
   *
   * @return false if the next one waits for a ledger that is no longer fed
   */
  public boolean release(BiConsumer<@Nullable ByteBuffer, ByteBuffer[]> taker) {
    boolean drained = false;
    for (Held next = held.peek(); next != null; next = held.peek()) {
      ByteBuffer voucher = next.question == null ? null : next.question.frame();
      if (next.question == null || voucher != null) {
        taker.accept(voucher, held.remove().reply);
      } else if (next.feed == null || next.feed != joined.get()) {
        return false;
      } else if (drained) {
        break;
      } else {
        next.feed.drain();
        drained = true;
      }
    }
    return true;
  }

  public boolean isEmpty() {
    return held.isEmpty();
  }

  public void clear() {
    held.clear();
  }

  /** ZooKeeper makes a reply of length, header and body. Only the connect reply is in one part. */
  private byte @Nullable [] queryFor(ByteBuffer[] reply) {
    int xid = reply.length == 1 ? 0 : reply[1].getInt(0);
    if (xid == ClientCnxn.NOTIFICATION_XID) {
      ByteBuffer event = reply[2];
      int length = event.remaining() - EVENT_HEADER;
      ByteBuffer query = ByteBuffer.allocate(2 * Integer.BYTES + length);
      return query
          .putInt(EVENT_QUERY)
          .putInt(event.getInt(0))
          .put(event.slice(EVENT_HEADER, length))
          .array();
    }
    Ask oldest = asks.peek();
    return oldest != null && oldest.xid == xid ? asks.remove().query : null;
  }
}

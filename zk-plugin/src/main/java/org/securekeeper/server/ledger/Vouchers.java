package org.securekeeper.server.ledger;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.zookeeper.server.HookedCnxn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;

/** Where connections get the ledger's word on their replies and events. */
public final class Vouchers {
  private static final int EVENT_QUERY = 4;
  private static final int PULSE_QUERY = 5;

  /** An event's type, state and the length of its path. */
  private static final int EVENT_HEADER = 3 * Integer.BYTES;

  private final Supplier<@Nullable Feed> joined;
  private final Pulses pulses;

  Vouchers(Supplier<@Nullable Feed> joined, Pulses pulses) {
    this.joined = joined;
    this.pulses = pulses;
  }

  /** Logs a ping's nonce, and gives {@code asker} the query for it as that entry is applied. */
  public void pulse(long nonce, HookedCnxn cnxn, Consumer<byte[]> asker) {
    byte[] query = new FieldWriter().i32(PULSE_QUERY).i64(nonce).toBytes();
    pulses.add(
        nonce,
        () -> asker.accept(query),
        new Pulses.Log(cnxn.shortestSessionTimeout(), cnxn::submitOwn),
        cnxn.eventLoop());
  }

  /** No enclave has asked for an event, so its query is made of its body. */
  public static byte[] queryOf(ByteBuffer event) {
    int length = event.remaining() - EVENT_HEADER;
    ByteBuffer query = ByteBuffer.allocate(2 * Integer.BYTES + length);
    query.putInt(EVENT_QUERY).putInt(event.getInt(0)).put(event.slice(EVENT_HEADER, length));
    return query.array();
  }

  /** Call this on the thread that made the reply: the question is about the tree as it stands. */
  public Question ask(long session, byte[] query, Runnable onAnswer) {
    Feed feed = joined.get();
    Question question = new Question(session, query, onAnswer, feed);
    if (feed != null) {
      feed.ask(question);
    }
    return question;
  }

  /**
   * Has the ledger see a question, with the others of this thread's batch. Returns false if the
   * answer is there already, or will never come.
   */
  public boolean fetch(Question question) {
    if (question.feed == null || question.frame() != null) {
      return false;
    }
    question.feed.drainSoon();
    return true;
  }

  /** Whether it waits for a ledger that is no longer fed. */
  public boolean isLost(Question question) {
    return question.frame() == null && (question.feed == null || question.feed != joined.get());
  }
}

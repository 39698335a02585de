package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReplyBacklogTest {
  @Test
  void repliesComeOutWholeAndInOrderWhateverTheLimit() {
    for (int limit = 1; limit <= 12; limit++) {
      ReplyBacklog backlog = new ReplyBacklog(new ReplyBudget());
      backlog.add(null, reply("ab", "", "cde"));
      backlog.add(null, reply("f"));
      backlog.add(null, reply("ghij", "k", ""));
      ByteBuf moved = Unpooled.buffer();
      int finished = 0;

      for (int call = 1; !backlog.isEmpty(); call++) {
        finished += backlog.moveTo(moved, limit);
        assertThat(moved.readableBytes()).isEqualTo(Math.min(11, call * limit));
      }

      assertThat(moved.toString(UTF_8)).isEqualTo("abcdefghijk");
      assertThat(finished).isEqualTo(3);
    }
  }

  @Test
  void smallRepliesCountWithTheHeapThatTheyTake() {
    ReplyBacklog backlog = new ReplyBacklog(new ReplyBudget());
    for (int i = 0; i < 20_000; i++) {
      backlog.add(null, reply("event"));
    }
    assertThat(backlog.isBehind()).isTrue();

    backlog.moveTo(Unpooled.buffer(), 5 * 10_000);

    assertThat(backlog.isBehind()).isFalse();
  }

  @Test
  void aReplyAndItsVoucherAreRefundedAsTheyLeave() {
    ReplyBudget budget = new ReplyBudget();
    ReplyBacklog backlog = new ReplyBacklog(budget);
    ByteBuffer[] reply = reply("ab", "cde");
    assertThat(budget.admit(reply)).isTrue();
    backlog.add(reply("voucher")[0], reply);

    backlog.moveTo(Unpooled.buffer(), 8);
    assertThat(budget.charge(0)).isEqualTo(ReplyBudget.OVERHEAD + 4);
    backlog.moveTo(Unpooled.buffer(), 8);
    assertThat(budget.charge(0)).isZero();
  }

  /** Each part starts inside its array. */
  private static ByteBuffer[] reply(String... parts) {
    return Stream.of(parts)
        .map(part -> ByteBuffer.wrap(("__" + part).getBytes(UTF_8)).position(1).slice().position(1))
        .toArray(ByteBuffer[]::new);
  }
}

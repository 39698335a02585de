package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RepliesTest {
  private final Replies replies = new Replies(null, () -> {});

  @Test
  void repliesComeOutWholeAndInOrderWhateverTheRoom() {
    for (int room = 1; room <= 12; room++) {
      add("ab", "", "cde");
      add("f");
      add("ghij", "k", "");
      StringBuilder moved = new StringBuilder();

      for (int call = 1; !replies.isEmpty(); call++) {
        moved.append(take(room));
        assertThat(moved.length()).isEqualTo(Math.min(11, call * room));
      }

      assertThat(moved.toString()).isEqualTo("abcdefghijk");
      assertThat(replies.bytes()).isZero();
    }
  }

  @Test
  void smallRepliesCountWithTheHeapThatTheyTake() {
    for (int i = 0; i < 20_000; i++) {
      add("event");
    }
    assertThat(replies.bytes()).isGreaterThan(ReplyBudget.ALLOWANCE);

    take(5 * 10_000);

    assertThat(replies.bytes()).isLessThan(ReplyBudget.ALLOWANCE);
  }

  private void add(String... parts) {
    replies.add(reply(parts), 1, null);
  }

  private String take(int room) {
    ByteBuf moved = Unpooled.buffer(room);
    replies.moveTo(moved);
    return moved.toString(UTF_8);
  }

  /** Each part starts inside its array. */
  private static ByteBuffer[] reply(String... parts) {
    return Stream.of(parts)
        .map(part -> ByteBuffer.wrap(("__" + part).getBytes(UTF_8)).position(1).slice().position(1))
        .toArray(ByteBuffer[]::new);
  }
}

package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Asks a ledger for the facts that one reply or event must agree with. */
public final class Question implements Feed.Item {
  private static final int VOUCHER_XID = -9;

  /** The one that it was put to, if any was joined. */
  final @Nullable Feed feed;

  private final byte[] bytes;
  private final Runnable onAnswer;
  private volatile @Nullable ByteBuffer frame;

  Question(long session, byte[] query, Runnable onAnswer, @Nullable Feed feed) {
    this.feed = feed;
    this.bytes = ByteBuffer.allocate(Long.BYTES + query.length).putLong(session).put(query).array();
    this.onAnswer = onAnswer;
  }

  /** The voucher as a frame of ZooKeeper's stream, once it has come. */
  public @Nullable ByteBuffer frame() {
    return frame;
  }

  void answer(ByteBuf voucher) {
    int length = Integer.BYTES + voucher.readableBytes();
    ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + length).putInt(length).putInt(VOUCHER_XID);
    voucher.readBytes(out);
    frame = out.flip();
    onAnswer.run();
  }

  @Override
  public int kind() {
    return 2;
  }

  @Override
  public byte[] bytes() {
    return bytes;
  }
}

package org.securekeeper.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.CorruptedFrameException;
import java.util.List;
import org.apache.zookeeper.server.command.FourLetterCommands;

/**
 * Cuts what a client sends into whole frames, each with its length, or into one four-letter word. A
 * bad length is refused as soon as it is read, by a {@link CorruptedFrameException} that is fit for
 * the log.
 */
final class Requests extends ByteToMessageDecoder {
  private static final int LEAST_CONNECT_REQUEST = 28;
  private static final int MAX_CONNECT_REQUEST = 1024;
  private static final int TLS_HANDSHAKE = 0x1603;

  private final int maxRequest;
  private boolean greeted;
  private boolean finished;

  Requests(int maxRequest) {
    this.maxRequest = maxRequest;
  }

  static boolean isWord(ByteBuf greeting) {
    return FourLetterCommands.isKnown(greeting.getInt(greeting.readerIndex()));
  }

  /** The session timeout that a connect request asks for, in milliseconds. */
  static int askedTimeout(ByteBuf greeting) {
    return greeting.getInt(greeting.readerIndex() + 16);
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (finished) {
      in.skipBytes(in.readableBytes());
    } else if (in.readableBytes() >= 4) {
      boolean word = !greeted && isWord(in);
      int head = in.getInt(in.readerIndex());
      int size = word ? wordSize(head) : 4 + checked(head);
      if (in.readableBytes() >= size) {
        out.add(in.readRetainedSlice(size));
        greeted = true;
        finished = word;
      }
    }
  }

  /** One word has an argument: the trace mask. */
  private static int wordSize(int word) {
    return word == FourLetterCommands.setTraceMaskCmd ? 12 : 4;
  }

  private int checked(int length) {
    if (greeted) {
      if (length < 0 || length > maxRequest) {
        throw refusal("a request is longer than " + maxRequest + " bytes; see --max-request");
      }
    } else if (length >>> 16 == TLS_HANDSHAKE) {
      throw refusal("the client speaks TLS; turn that off, since the proxy adds it");
    } else if (length < LEAST_CONNECT_REQUEST || length > MAX_CONNECT_REQUEST) {
      throw refusal("it began with neither a connect request nor a four-letter word");
    }
    return length;
  }

  private CorruptedFrameException refusal(String reason) {
    finished = true;
    return new CorruptedFrameException(reason);
  }
}

package org.securekeeper.server.backup;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.securekeeper.server.provision.Transfer;

/**
 * A channel as two blocking streams. Each holds only a buffer or two, however slow the other side.
 */
final class ChannelStreams extends SimpleChannelInboundHandler<ByteBuf> {
  private static final ByteBuffer END = ByteBuffer.allocate(0);

  private final Channel channel;
  private final BlockingQueue<ByteBuffer> arrived = new LinkedBlockingQueue<>();
  private ByteBuffer reading = ByteBuffer.allocate(0);
  private ChannelFuture lastWrite;
  private boolean ended;

  final InputStream in =
      new InputStream() {
        @Override
        public int read() throws IOException {
          return fill() ? reading.get() & 0xff : -1;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
          if (!fill()) {
            return -1;
          }
          int count = Math.min(length, reading.remaining());
          reading.get(into, offset, count);
          return count;
        }
      };

  final OutputStream out =
      new OutputStream() {
        @Override
        public void write(int one) throws IOException {
          write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] from, int offset, int length) throws IOException {
          send(channel.alloc().directBuffer(length).writeBytes(from, offset, length));
        }

        @Override
        public void flush() throws IOException {
          if (!lastWrite.awaitUninterruptibly(Transfer.PATIENCE_SECONDS, SECONDS)
              || !lastWrite.isSuccess()) {
            throw new IOException("the owner has stopped reading", lastWrite.cause());
          }
        }
      };

  ChannelStreams(Channel channel) {
    this.channel = channel;
    lastWrite = channel.newSucceededFuture();
  }

  void send(ByteBuf bytes) throws IOException {
    try {
      out.flush();
    } catch (IOException e) {
      bytes.release();
      throw e;
    }
    lastWrite = channel.writeAndFlush(bytes);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    if (bytes.isReadable()) {
      arrived.add(ByteBuffer.wrap(ByteBufUtil.getBytes(bytes)));
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    arrived.add(END);
    context.fireChannelInactive();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    var unused = context.close();
  }

  private boolean fill() throws IOException {
    if (!reading.hasRemaining() && !ended) {
      if (arrived.isEmpty()) {
        channel.read();
      }
      try {
        ByteBuffer next = arrived.poll(Transfer.PATIENCE_SECONDS, SECONDS);
        if (next == null) {
          throw new IOException("the owner has fallen silent");
        }
        reading = next;
        ended = !next.hasRemaining();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
    return !ended;
  }
}

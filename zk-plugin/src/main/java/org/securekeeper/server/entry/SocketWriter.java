package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Sends an enclave's output to its client. Only what the socket does not take at once is copied
 * into Netty's queue. Every byte for the connection must come this way, on its event loop.
 */
final class SocketWriter {
  private final ChannelHandlerContext ctx;
  private @Nullable ChannelFuture queued;

  SocketWriter(ChannelHandlerContext ctx) {
    this.ctx = ctx;
  }

  /** Reads all of {@code bytes}, and keeps no reference to them. */
  void send(ByteBuf bytes) {
    if (bytes.isReadable() && (queued == null || queued.isDone())) {
      bytes.skipBytes(sendAtOnce(bytes));
    }
    if (bytes.isReadable()) {
      queued = ctx.writeAndFlush(ctx.alloc().directBuffer(bytes.readableBytes()).writeBytes(bytes));
    }
  }

  private int sendAtOnce(ByteBuf bytes) {
    // A closed channel's descriptor may be another client's by now.
    if (ctx.channel().isActive()
        && bytes.hasMemoryAddress()
        && ctx.channel() instanceof UnixChannel channel
        && channel.fd() instanceof Socket socket) {
      try {
        return socket.sendAddress(bytes.memoryAddress(), bytes.readerIndex(), bytes.writerIndex());
      } catch (IOException broken) {
        return 0; // Netty's write fails too, and closes the channel.
      }
    }
    return 0;
  }
}

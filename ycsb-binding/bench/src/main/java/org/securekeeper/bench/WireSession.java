package org.securekeeper.bench;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The least that a ZooKeeper client can be: one connection, no watches, no pings, no reconnecting.
 * Only the generator's thread may call it.
 */
final class WireSession extends ByteToMessageDecoder {
  /** Long enough to sit out the other systems' rounds without a ping. */
  static final int TIMEOUT_MILLIS = 3_600_000;

  private static final int PASSWORD_BYTES = 16;

  /** Hears of every call once, whether it is answered or its connection is lost. */
  interface Listener {
    void finished(WireSession session, long startNanos, boolean right);
  }

  private record Pending(int xid, Call call, long startNanos, Listener listener) {}

  private final Channel channel;
  private final CompletableFuture<WireSession> established;
  private final Queue<Pending> pending = new ArrayDeque<>();
  private @Nullable ByteBuf unsent;
  private int xid;

  WireSession(Channel channel, CompletableFuture<WireSession> established) {
    this.channel = channel;
    this.established = established;
  }

  Channel channel() {
    return channel;
  }

  /** Queues a call. It leaves at {@link #flush}, or when the replies at hand have been read. */
  void send(Call call, long startNanos, Listener listener) {
    if (!channel.isActive()) {
      listener.finished(this, startNanos, false);
      return;
    }
    if (unsent == null) {
      unsent = channel.alloc().ioBuffer();
    }
    int start = unsent.writerIndex();
    call.request().accept(unsent.writeInt(0).writeInt(++xid).writeInt(call.opcode()));
    unsent.setInt(start, unsent.writerIndex() - start - Integer.BYTES);
    pending.add(new Pending(xid, call, startNanos, listener));
  }

  void flush() {
    ByteBuf batch = unsent;
    unsent = null;
    if (batch != null) {
      write(batch);
    }
  }

  /** Ends the session and its connection; the result says whether the server agreed. */
  CompletableFuture<Boolean> end() {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    send(
        Call.closeSession(),
        0,
        (session, start, right) -> {
          disconnect();
          ended.complete(right);
        });
    flush();
    return ended;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    ByteBuf request = channel.alloc().ioBuffer().writeInt(0);
    request.writeInt(0).writeLong(0).writeInt(TIMEOUT_MILLIS).writeLong(0);
    request.writeInt(PASSWORD_BYTES).writeZero(PASSWORD_BYTES).writeBoolean(false);
    write(request.setInt(0, request.writerIndex() - Integer.BYTES));
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused)
      throws IOException {
    while (in.readableBytes() >= Integer.BYTES
        && in.readableBytes() - Integer.BYTES >= in.getInt(in.readerIndex())) {
      ByteBuf frame = in.readSlice(in.readInt());
      if (established.isDone()) {
        onReply(frame);
      } else if (frame.getInt(Integer.BYTES) > 0) {
        established.complete(this);
      } else {
        throw new IOException("the server refused the session");
      }
    }
  }

  private void onReply(ByteBuf frame) throws IOException {
    Pending next = pending.peek();
    if (next == null || frame.readInt() != next.xid) {
      throw new IOException("a reply came out of order");
    }
    boolean right = frame.skipBytes(Long.BYTES).readInt() == 0 && next.call.accepts(frame);
    pending.remove();
    next.listener.finished(this, next.startNanos, right);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) throws Exception {
    flush();
    super.channelReadComplete(context);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    super.channelInactive(context);
    established.completeExceptionally(new IOException("the server closed the connection"));
    for (Pending lost = pending.poll(); lost != null; lost = pending.poll()) {
      lost.listener.finished(this, lost.startNanos, false);
    }
    flush();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    established.completeExceptionally(cause);
    disconnect();
  }

  // A failed write reaches exceptionCaught through the void promise.
  @SuppressWarnings("FutureReturnValueIgnored")
  private void write(ByteBuf bytes) {
    channel.writeAndFlush(bytes, channel.voidPromise());
  }

  // The outcome arrives as channelInactive.
  @SuppressWarnings("FutureReturnValueIgnored")
  private void disconnect() {
    channel.close();
  }
}

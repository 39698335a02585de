package org.securekeeper.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.PendingWriteQueue;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.command.FourLetterCommands;
import org.jspecify.annotations.Nullable;

/**
 * Closes a connection one session timeout after it sent the last ping that has been answered. Only
 * such an answer shows that the session was alive at a time which the client knows: a host can save
 * up any other frame, and answers too, and deliver them after it has ended the session.
 *
 * <p>A busy client sends no pings, so this adds some. Each goes with a request of the client's, or
 * it would keep the session of a client that hangs alive.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class Lease extends ChannelOutboundHandlerAdapter {
  private static final int PINGS_PER_TIMEOUT = 4;

  /** Requests wait here past this many bytes in flight, so that no ping queues behind more. */
  private static final int WINDOW = 4 << 20;

  private static final int LEAST_WEIGHT = WINDOW / 1024;

  /** Where a frame has these fields. No reply is shorter than a ping's. */
  private static final int XID_AT = 4;

  private static final int OPCODE_AT = 8;
  private static final int ZXID_AT = 8;
  private static final int TIMEOUT_AT = 8;
  private static final int PING_REQUEST = 12;
  private static final int PING_REPLY = 20;

  private record Ping(boolean added, long sentNanos) {}

  private final LongSupplier nanos;
  private final Consumer<String> leaving;
  private final Queue<Ping> pings = new ArrayDeque<>();
  private final Queue<Integer> weights = new ArrayDeque<>();
  private long inFlight;
  private long lastPingNanos;

  /** 0 until the replica has granted a session. */
  private long timeoutNanos;

  private @Nullable PendingWriteQueue held;
  private @Nullable Future<?> end;

  /**
   * @param leaving hears the reason, just before the connection is closed
   */
  Lease(LongSupplier nanos, Consumer<String> leaving) {
    this.nanos = nanos;
    this.leaving = leaving;
  }

  /** Each request must be written as one buffer. */
  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (held != null) {
      held.add(message, promise);
      release(context, held);
      return;
    }
    ByteBuf greeting = (ByteBuf) message;
    if (!FourLetterCommands.isKnown(greeting.getInt(greeting.readerIndex()))) {
      // The answer to a connect request is as fresh as a ping's.
      lastPingNanos = nanos.getAsLong();
      held = new PendingWriteQueue(context);
      context.pipeline().addBefore(context.name(), null, new Replies(context, held));
      context.write(greeting, promise);
    } else {
      context.write(greeting, promise);
      context.pipeline().remove(this);
    }
  }

  /** Returns whether it wrote anything. */
  private boolean release(ChannelHandlerContext context, PendingWriteQueue queue) {
    if (!context.channel().isActive()) {
      queue.removeAndFailAll(new ClosedChannelException());
    }
    int waiting = queue.size();
    while (timeoutNanos > 0 && inFlight < WINDOW && queue.current() instanceof ByteBuf request) {
      if (request.readableBytes() >= PING_REQUEST) {
        note(context, request);
      }
      queue.removeAndWrite();
    }
    return queue.size() < waiting;
  }

  private void note(ChannelHandlerContext context, ByteBuf request) {
    long now = nanos.getAsLong();
    boolean isPing = request.getInt(request.readerIndex() + OPCODE_AT) == OpCode.ping;
    if (isPing || now - lastPingNanos >= timeoutNanos / PINGS_PER_TIMEOUT) {
      lastPingNanos = now;
      pings.add(new Ping(!isPing, now));
      if (!isPing) {
        ByteBuf ping = context.alloc().buffer(PING_REQUEST).writeInt(PING_REQUEST - Integer.BYTES);
        context.write(ping.writeInt(ClientCnxn.PING_XID).writeInt(OpCode.ping));
      }
    }
    int weight = Math.max(LEAST_WEIGHT, request.readableBytes());
    weights.add(weight);
    inFlight += weight;
  }

  private void renew(ChannelHandlerContext context, long sentNanos) {
    if (end != null) {
      end.cancel(false);
    }
    Runnable leave =
        () -> {
          leaving.accept("it has answered no ping of the last session timeout");
          context.close();
        };
    long left = sentNanos + timeoutNanos - nanos.getAsLong();
    end = context.executor().schedule(leave, left, NANOSECONDS);
  }

  /** Reads each reply's header, and lets all stream through but the answers to added pings. */
  private final class Replies extends ByteToMessageDecoder {
    private final ChannelHandlerContext requests;
    private final PendingWriteQueue queue;
    private boolean greeted;
    private long restOfFrame;

    Replies(ChannelHandlerContext requests, PendingWriteQueue queue) {
      this.requests = requests;
      this.queue = queue;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
      int passing = 0;
      while (true) {
        int part = (int) Math.min(restOfFrame, in.readableBytes() - passing);
        passing += part;
        restOfFrame -= part;
        if (in.readableBytes() - passing < PING_REPLY) {
          break;
        }
        ByteBuf header = in.slice(in.readerIndex() + passing, PING_REPLY);
        if (isForClient(header)) {
          restOfFrame = Integer.BYTES + header.getUnsignedInt(0);
        } else {
          pass(in, passing, out);
          in.skipBytes(PING_REPLY);
          passing = 0;
        }
      }
      pass(in, passing, out);
      if (release(requests, queue)) {
        requests.flush();
      }
    }

    private static void pass(ByteBuf in, int bytes, List<Object> out) {
      if (bytes > 0) {
        out.add(in.readRetainedSlice(bytes));
      }
    }

    private boolean isForClient(ByteBuf header) {
      int xid = header.getInt(XID_AT);
      if (!greeted) {
        greeted = true;
        timeoutNanos = MILLISECONDS.toNanos(header.getInt(TIMEOUT_AT));
        if (timeoutNanos > 0) {
          renew(requests, lastPingNanos);
        }
        return true;
      }
      // Under cover, a ping's reply with no zxid stands in for an event.
      if (xid == ClientCnxn.NOTIFICATION_XID
          || (xid == ClientCnxn.PING_XID && header.getLong(ZXID_AT) == -1)) {
        return true;
      }
      Ping ping = xid == ClientCnxn.PING_XID ? pings.poll() : null;
      if (ping != null) {
        renew(requests, ping.sentNanos);
      }
      boolean asked = ping == null || !ping.added;
      if (asked && !weights.isEmpty()) {
        inFlight -= weights.remove();
      }
      return asked;
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
      super.channelInactive(context);
      if (end != null) {
        end.cancel(false);
      }
      release(requests, queue);
    }
  }
}

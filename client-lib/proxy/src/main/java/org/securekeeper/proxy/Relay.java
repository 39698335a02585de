package org.securekeeper.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.CorruptedFrameException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Passes one client's requests to its replica, and the replies back. Each side is read only while
 * the other takes what it is sent, so neither can make the proxy hoard.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class Relay extends ChannelInboundHandlerAdapter {
  private static final int GREETING_SECONDS = 10;
  private static final int PARTING_SECONDS = 10;

  private final Channel client;
  private final Dial dial;
  private final ClientLog log;
  private final Queue<ByteBuf> waiting = new ArrayDeque<>();
  private final Future<?> greetingTimer;
  private boolean greeted;
  private boolean word;
  private @Nullable ReplicaSide replica;

  Relay(Channel client, Dial dial, ClientLog log) {
    this.client = client;
    this.dial = dial;
    this.log = log;
    Runnable late = () -> refuse("it sent no connect request in " + GREETING_SECONDS + " s");
    greetingTimer = client.eventLoop().schedule(late, GREETING_SECONDS, TimeUnit.SECONDS);
  }

  /** Returns the last handler for the channel of the replica that has answered. */
  ChannelHandler attach(Channel channel, ServerListFilter lists) {
    ReplicaSide side = new ReplicaSide(channel, lists);
    replica = side;
    client.eventLoop().execute(side::resume); // Once the handler is in its place.
    return side;
  }

  void refuse(String reason) {
    log.refuse(client, reason);
  }

  /** Ends both connections, with whatever is still on its way. */
  void drop() {
    client.close();
    if (replica != null) {
      replica.channel.close();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf frame = (ByteBuf) message;
    if (!client.isActive()) {
      frame.release();
    } else if (greeted) {
      waiting.add(frame);
      forward();
    } else {
      greeted = true;
      greetingTimer.cancel(false);
      ByteBuf greeting = Unpooled.wrappedBuffer(ByteBufUtil.getBytes(frame));
      frame.release();
      word = Requests.isWord(greeting);
      dial.start(greeting, this);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (replica != null) {
      replica.channel.flush();
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (replica != null) {
      replica.channel.config().setAutoRead(client.isWritable());
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent && !word) {
      client.close();
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    greetingTimer.cancel(false);
    dial.cancel();
    waiting.forEach(ByteBuf::release);
    waiting.clear();
    if (replica != null) {
      part(replica.channel);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof IOException) {
      client.close(); // The client went away.
    } else {
      // Only our own messages are known to quote nothing that the client sent.
      refuse(
          cause instanceof CorruptedFrameException
              ? String.valueOf(cause.getMessage())
              : "the proxy failed with " + cause.getClass().getName());
    }
  }

  /** Padding can make a short request long, so room is checked before each one. */
  private void forward() {
    while (replica != null && replica.channel.isWritable() && !waiting.isEmpty()) {
      ByteBuf request = waiting.remove();
      replica.lists.note(request);
      replica.channel.write(request);
    }
    client.config().setAutoRead(waiting.isEmpty());
  }

  /** Closes a channel whose peer has gone, once it has sent what it holds. */
  private static void part(Channel channel) {
    if (channel.isActive()) {
      Runnable close = channel::close;
      Future<?> timer = channel.eventLoop().schedule(close, PARTING_SECONDS, TimeUnit.SECONDS);
      channel.closeFuture().addListener(closed -> timer.cancel(false));
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }
  }

  private final class ReplicaSide extends ChannelInboundHandlerAdapter {
    private final Channel channel;
    private final ServerListFilter lists;

    ReplicaSide(Channel channel, ServerListFilter lists) {
      this.channel = channel;
      this.lists = lists;
    }

    void resume() {
      forward();
      channel.flush();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object reply) {
      client.write(reply);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      client.flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (channel.isWritable()) {
        // Later, since this event can come from inside a flush.
        channel.eventLoop().execute(this::resume);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      part(client);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      if (!(cause instanceof IOException)) {
        refuse("its replica sent what is not TLS or not ZooKeeper's protocol");
      }
      channel.close();
    }
  }
}

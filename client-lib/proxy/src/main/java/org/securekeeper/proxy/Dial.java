package org.securekeeper.proxy;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.common.NettyUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.evidence.EvidenceRefusedException;

/**
 * Offers one client's first message to one replica after another, until one answers. The client
 * knows a single address, so it cannot itself pass over a replica that is down, hung or behind.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class Dial {
  private static final int LEAST_PATIENCE_MILLIS = 1000;
  private static final int MOST_PATIENCE_MILLIS = 5000;
  private static final int LAST_PATIENCE_MILLIS = 10_000;

  /** Stands in for the session timeout where there is none. */
  private static final int WORD_TIMEOUT_MILLIS = 20_000;

  private final Channel client;
  private final EnclaveTls tls;
  private final Replicas replicas;
  private final int maxRequest;
  private final Deque<InetSocketAddress> untried = new ArrayDeque<>();
  private final Set<InetSocketAddress> waitedFor = new HashSet<>();
  private int patienceMillis;
  private @Nullable Attempt current;

  Dial(Channel client, EnclaveTls tls, Replicas replicas, int maxRequest) {
    this.client = client;
    this.tls = tls;
    this.replicas = replicas;
    this.maxRequest = maxRequest;
  }

  /**
   * @param greeting a connect request or a four-letter word, which is never released
   */
  void start(ByteBuf greeting, Relay relay) {
    untried.addAll(replicas.inOrderOfHope());
    int timeout = Requests.isWord(greeting) ? WORD_TIMEOUT_MILLIS : Requests.askedTimeout(greeting);
    int share = timeout / 2 / Math.max(1, untried.size());
    patienceMillis = Math.max(LEAST_PATIENCE_MILLIS, Math.min(MOST_PATIENCE_MILLIS, share));
    next(greeting, relay);
  }

  /**
   * A connect request that arrived late would take the session from the client's new connection.
   */
  void cancel() {
    if (current != null) {
      current.abandon();
    }
  }

  private void next(ByteBuf greeting, Relay relay) {
    InetSocketAddress address = untried.poll();
    if (!client.isActive()) {
      return;
    }
    if (address == null) {
      relay.refuse("no replica answered; an earlier line gives the reason for each");
    } else {
      Attempt attempt = new Attempt(address, greeting, relay);
      current = attempt;
      attempt.start(untried.isEmpty() ? LAST_PATIENCE_MILLIS : patienceMillis);
    }
  }

  /** A refusal if there is one among the causes, and else the first cause of all. */
  private static Throwable reason(Throwable failure) {
    Throwable root = failure;
    while (!(root instanceof CertificateException) && root.getCause() != null) {
      root = root.getCause();
    }
    return root;
  }

  /** The last handler of a replica's channel, until that replica has answered. */
  private final class Attempt extends ChannelInboundHandlerAdapter {
    private final InetSocketAddress address;
    private final ByteBuf greeting;
    private final Relay relay;
    private final ServerListFilter lists = new ServerListFilter();
    private @Nullable Channel channel;
    private @Nullable Future<?> timer;
    private boolean over;

    Attempt(InetSocketAddress address, ByteBuf greeting, Relay relay) {
      this.address = address;
      this.greeting = greeting;
      this.relay = relay;
    }

    void start(int millis) {
      timer =
          client
              .eventLoop()
              .schedule(() -> fail("gave no answer in time"), millis, TimeUnit.MILLISECONDS);
      ChannelFuture connecting =
          new Bootstrap()
              .group(client.eventLoop()) // One thread for both sides, so nothing needs a lock.
              .channel(NettyUtils.nioOrEpollSocketChannel())
              .option(ChannelOption.TCP_NODELAY, true)
              .handler(this)
              .connect(address);
      channel = connecting.channel();
      connecting.addListener(
          done -> {
            if (!done.isSuccess()) {
              fail(done.cause());
            }
          });
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      if (!Requests.isWord(greeting)) {
        context.pipeline().addFirst(lists);
      }
      tls.secure(
          context.channel(),
          address,
          maxRequest,
          reason -> replicas.failed(address, "was left, since " + reason));
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof SslHandshakeCompletionEvent handshake && !over) {
        if (handshake.isSuccess()) {
          context.writeAndFlush(greeting.retainedDuplicate());
        } else {
          fail(handshake.cause());
        }
      }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object answer) {
      if (!finish()) {
        ReferenceCountUtil.release(answer);
        return;
      }
      replicas.answered(address);
      int timeout =
          Requests.isWord(greeting)
              ? WORD_TIMEOUT_MILLIS
              : ServerListFilter.grantedTimeout((ByteBuf) answer);
      Runnable hung =
          () -> {
            replicas.failed(address, "was left, since it stopped answering");
            relay.drop();
          };
      context
          .pipeline()
          .addLast(new HangWatch(timeout, hung), relay.attach(context.channel(), lists));
      context.fireChannelRead(answer);
      context.pipeline().remove(this);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      fail(
          "hung up. It has no quorum, is behind this client, is full, or does not accept the"
              + " proxy's certificate; its own log says which");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      fail(cause);
    }

    void abandon() {
      if (finish() && channel != null) {
        channel.close();
      }
    }

    private void fail(Throwable failure) {
      Throwable reason = reason(failure);
      Optional<CompletionStage<?>> collateral =
          reason instanceof EvidenceRefusedException refusal ? refusal.pending() : Optional.empty();
      if (collateral.isPresent() && !over && waitedFor.add(address)) {
        // No verdict yet: a handshake does not wait for collateral, so dial again when it is here.
        abandon();
        untried.addFirst(address);
        collateral
            .get()
            .whenCompleteAsync((done, error) -> next(greeting, relay), client.eventLoop());
      } else {
        String what =
            reason instanceof CertificateException ? "is not trusted" : "cannot be reached";
        fail(what + ": " + reason.getMessage());
      }
    }

    private void fail(String reason) {
      if (!over) {
        abandon();
        replicas.failed(address, reason);
        next(greeting, relay);
      }
    }

    /** Returns false if the attempt was already over. */
    private boolean finish() {
      if (timer != null) {
        timer.cancel(false);
      }
      boolean first = !over;
      over = true;
      return first;
    }
  }
}

package org.securekeeper.bench;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.zookeeper.common.NettyUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;

/** Drives one system from a single Netty thread, which owns every session and tally. */
final class Generator {
  /** Keeps a burst of connections within the servers' listen queue and handshake timeout. */
  private static final int CONNECTS_AT_ONCE = 32;

  private static final int BULK_DEPTH = 8;
  private static final Duration BULK_LIMIT = Duration.ofHours(1);
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final String system;
  private final EventLoop thread;
  private final List<InetSocketAddress> replicas;
  private final @Nullable SslContext tls;
  private @Nullable WireSession bulkSession;
  private int nextReplica;
  private int names;

  Generator(
      String system, EventLoop thread, List<InetSocketAddress> replicas, @Nullable SslContext tls) {
    this.system = system;
    this.thread = thread;
    this.replicas = replicas;
    this.tls = tls;
  }

  /** A name for a child of the root. */
  String unusedName() {
    return "bench-" + ++names;
  }

  /** Starts {@code task} on the generator's thread, and waits for its result. */
  <T> T await(Duration expected, Supplier<CompletableFuture<T>> task) {
    try {
      return CompletableFuture.completedFuture(task)
          .thenComposeAsync(Supplier::get, thread)
          .get(expected.plus(PATIENCE).toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw new CommandException(system + " failed: " + e.getCause(), e);
    } catch (TimeoutException e) {
      throw new CommandException(system + " has stopped answering.", e);
    } catch (InterruptedException e) {
      // The command unwraps this. The flag stays clear, so that the servers can be stopped.
      throw new CommandException("The benchmark was interrupted.", e);
    }
  }

  /** Sessions spread evenly over the replicas, each of which has seen every earlier write. */
  List<WireSession> open(int count) {
    List<WireSession> sessions = new ArrayList<>();
    while (sessions.size() < count) {
      int batch = Math.min(CONNECTS_AT_ONCE, count - sessions.size());
      sessions.addAll(await(Duration.ZERO, () -> all(Stream.generate(this::connect).limit(batch))));
    }
    require(sessions, 1, count, i -> Call.sync());
    return sessions;
  }

  void end(List<WireSession> sessions) {
    await(Duration.ZERO, () -> all(sessions.stream().map(WireSession::end)));
  }

  /** Makes unmeasured calls, in order. The benchmark cannot go on if one fails. */
  void require(int count, IntFunction<Call> call) {
    if (bulkSession == null) {
      bulkSession = open(1).get(0);
    }
    require(List.of(bulkSession), BULK_DEPTH, count, call);
  }

  private void require(List<WireSession> sessions, int depth, int count, IntFunction<Call> call) {
    var numbers = IntStream.range(0, count).iterator();
    Supplier<@Nullable Call> calls = () -> numbers.hasNext() ? call.apply(numbers.nextInt()) : null;
    Tally tally = await(BULK_LIMIT, () -> ClosedLoop.start(sessions, depth, calls, BULK_LIMIT));
    if (tally.operations() != count) {
      throw new CommandException(system + " failed while its nodes were being set up or removed.");
    }
  }

  /** Only on the generator's thread. */
  @SuppressWarnings("FutureReturnValueIgnored") // addListener returns its receiver.
  CompletableFuture<WireSession> connect() {
    CompletableFuture<WireSession> established = new CompletableFuture<>();
    nextReplica = (nextReplica + 1) % replicas.size();
    new Bootstrap()
        .group(thread)
        .channel(NettyUtils.nioOrEpollSocketChannel())
        .option(ChannelOption.TCP_NODELAY, true)
        .handler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) {
                if (tls != null) {
                  // Without a peer's name, Netty never offers to resume a TLS session.
                  channel.pipeline().addLast(tls.newHandler(channel.alloc()));
                }
                channel.pipeline().addLast(new WireSession(channel, established));
              }
            })
        .connect(replicas.get(nextReplica))
        .addListener(
            attempt -> {
              if (!attempt.isSuccess()) {
                established.completeExceptionally(attempt.cause());
              }
            });
    return established.thenApply(Generator::requireCommonSuite);
  }

  private static WireSession requireCommonSuite(WireSession session) {
    SslHandler handler = session.channel().pipeline().get(SslHandler.class);
    if (handler != null) {
      String suite = handler.engine().getSession().getCipherSuite();
      if (!suite.equals(CommonTls.SUITE)) {
        throw new IllegalStateException("it chose " + suite + ", not " + CommonTls.SUITE);
      }
    }
    return session;
  }

  private static <T> CompletableFuture<List<T>> all(Stream<CompletableFuture<T>> tasks) {
    List<CompletableFuture<T>> started = tasks.toList();
    return CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> started.stream().map(CompletableFuture::join).toList());
  }
}

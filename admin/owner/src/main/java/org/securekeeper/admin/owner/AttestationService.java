package org.securekeeper.admin.owner;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.securekeeper.admin.CommandException;
import org.securekeeper.server.provision.Request;

/**
 * Checks the evidence of enrolled replicas over TLS, keeps their bundles current, and is their
 * witness.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class AttestationService implements AutoCloseable {
  private static final int MAX_STRANGERS = 256;
  private static final int STRANGER_SECONDS = 10;
  private static final int IDLE_SECONDS = 90;
  private static final int WORKERS = 8;

  private final Admission admission;
  private final RollCall rollCall;
  private final Attester attester;
  private final WitnessDesk witness;
  private final ServiceLock running;
  private final CollectedTrails trails;
  private final SslContext tls;
  private final EventLoopGroup loop;
  private final ExecutorService workers;
  private final ChannelFuture binding;

  /** Connections that have shown no credential yet, oldest first. The one event loop owns it. */
  private final Set<Channel> strangers = new LinkedHashSet<>();

  private AttestationService(OwnerFolder folder, InetSocketAddress address, Clock clock)
      throws IOException {
    Authority identity = folder.read().service();
    admission = new Admission(folder);
    attester = new Attester(folder, clock);
    trails = new CollectedTrails(folder.path());
    witness = new WitnessDesk(folder, admission);
    tls =
        SslContextBuilder.forServer(identity.privateKey(), identity.certificate())
            .protocols("TLSv1.3")
            .build();
    loop = new NioEventLoopGroup(1, new DefaultThreadFactory("securekeeper-service", true));
    workers =
        Executors.newFixedThreadPool(
            WORKERS, new DefaultThreadFactory("securekeeper-attest", true));
    rollCall = new RollCall();
    running = ServiceLock.take(folder);
    binding =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accept(channel);
                  }
                })
            .bind(address);
  }

  /** Returns once it listens. It follows changes to the folder by itself. */
  public static AttestationService start(OwnerFolder folder, InetSocketAddress address)
      throws IOException {
    return start(folder, address, Clock.systemUTC());
  }

  static AttestationService start(OwnerFolder folder, InetSocketAddress address, Clock clock)
      throws IOException {
    AttestationService service = new AttestationService(folder, address, clock);
    if (!service.binding.awaitUninterruptibly().isSuccess()) {
      service.close();
      Throwable cause = service.binding.cause();
      throw new CommandException(
          "The attestation service cannot listen on %s:%d (%s). Choose another address or port."
              .formatted(
                  address.getHostString(),
                  address.getPort(),
                  address.isUnresolved() ? "unknown host" : cause.getMessage()),
          cause);
    }
    return service;
  }

  /** With the real port, if 0 was asked for. */
  public InetSocketAddress address() {
    return (InetSocketAddress) binding.channel().localAddress();
  }

  public void awaitClose() throws InterruptedException {
    binding.channel().closeFuture().await();
  }

  /** Returns once the port is free, and nothing writes to the folder any more. */
  @Override
  public synchronized void close() {
    if (!loop.isShuttingDown()) {
      running.close();
    }
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    workers.shutdown();
    witness.thread.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    try {
      workers.awaitTermination(5, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void accept(Channel channel) {
    // Dropping the oldest, not the newest, lets a replica in while strangers hold connections.
    if (strangers.size() == MAX_STRANGERS) {
      Channel oldest = strangers.iterator().next();
      strangers.remove(oldest);
      oldest.close();
    }
    strangers.add(channel);
    Runnable drop = channel::close;
    Future<?> deadline = loop.schedule(drop, STRANGER_SECONDS, TimeUnit.SECONDS);
    Runnable noStranger =
        () -> {
          strangers.remove(channel);
          deadline.cancel(false);
        };
    channel.closeFuture().addListener(closed -> onLoop(noStranger));
    channel
        .pipeline()
        .addLast(
            new ReadTimeoutHandler(IDLE_SECONDS),
            tls.newHandler(channel.alloc()),
            new LengthFieldBasedFrameDecoder(Request.MAX_BYTES, 0, 4, 0, 4),
            new LengthFieldPrepender(4),
            new ReplicaConnection(
                admission,
                rollCall,
                attester,
                witness.new Line(),
                trails,
                workers,
                () -> onLoop(noStranger)));
  }

  private void onLoop(Runnable task) {
    if (!loop.isShuttingDown()) {
      loop.execute(task);
    }
  }
}

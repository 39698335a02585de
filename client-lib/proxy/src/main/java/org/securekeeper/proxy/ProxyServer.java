package org.securekeeper.proxy;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.common.NettyUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.client.EnclaveTls;

/**
 * Takes plain ZooKeeper connections on an application's own machine, and carries each to a replica
 * over enclave TLS.
 *
 * <p>It holds no session of its own. When a replica is lost, it closes that client's connection,
 * and the client resumes its session and watches as it would with any server. Only the client can
 * decide what to do about a write whose outcome is unknown.
 */
public final class ProxyServer implements AutoCloseable {
  private static final int MAX_THREADS = 4;

  private final EventLoopGroup threads =
      NettyUtils.newNioOrEpollEventLoopGroup(
          Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()));
  private final ClientLog log = new ClientLog();
  private final Replicas replicas;
  private final Channel listener;

  private ProxyServer(EnclaveTls tls, ProxyOptions options, @Nullable LocalUsers users)
      throws IOException {
    replicas = new Replicas(options.servers);
    ChannelFuture bound =
        new ServerBootstrap()
            .group(threads)
            .channel(NettyUtils.nioOrEpollServerSocketChannel())
            .childOption(ChannelOption.TCP_NODELAY, true)
            // A tool such as nc ends its output after a four-letter word, and then reads the
            // answer.
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(new Door(tls, options, users))
            .bind(options.listen)
            .awaitUninterruptibly();
    listener = bound.channel();
    if (!bound.isSuccess()) {
      close();
      throw new IOException(
          "Cannot listen on %s (%s). Choose another address."
              .formatted(NetUtil.toSocketAddressString(options.listen), bound.cause().getMessage()),
          bound.cause());
    }
  }

  /** Returns once it listens. Replicas are dialled only for clients, so they may still be down. */
  public static ProxyServer start(EnclaveTls tls, ProxyOptions options) throws IOException {
    if (!options.allowRemote && !options.listen.getAddress().isLoopbackAddress()) {
      throw new ExplainedException(
          options.listen.getHostString()
              + " is not a loopback address. Whoever reaches the proxy acts with its certificate,"
              + " and in the clear. Listen on 127.0.0.1, or add --insecure-allow-remote.");
    }
    if (options.allowRemote && !options.users.isEmpty()) {
      throw new ExplainedException(
          "--insecure-allow-remote admits everyone, so --allow-user would do nothing. Give only one.");
    }
    return new ProxyServer(
        tls,
        options,
        options.allowRemote
            ? null
            : LocalUsers.selfAnd(options.users, options.listen.getAddress()));
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) listener.localAddress();
  }

  /** What applications connect to. */
  public String connectString() {
    return NetUtil.toSocketAddressString(address());
  }

  public void awaitClose() throws InterruptedException {
    threads.terminationFuture().await();
  }

  /** Closes every connection and no session, so clients go on when a proxy is back in time. */
  @Override
  public void close() {
    replicas.close();
    threads.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  /** Admits the allowed users' clients, up to the limit. */
  private final class Door extends ChannelInitializer<Channel> {
    private final EnclaveTls tls;
    private final int maxRequest;
    private final int maxConnections;
    private final Semaphore room;
    private final @Nullable LocalUsers users;

    Door(EnclaveTls tls, ProxyOptions options, @Nullable LocalUsers users) {
      this.users = users;
      this.tls = tls;
      maxRequest = options.maxRequest;
      maxConnections = options.maxConnections;
      room = new Semaphore(maxConnections);
    }

    @Override
    protected void initChannel(Channel client) {
      Optional<String> objection =
          users == null ? Optional.empty() : users.objection((EpollSocketChannel) client);
      if (objection.isPresent()) {
        log.refuse(client, objection.get());
        return;
      }
      if (!room.tryAcquire()) {
        log.refuse(client, maxConnections + " connections are open; see --max-connections");
        return;
      }
      client.closeFuture().addListener(closed -> room.release());
      Dial dial = new Dial(client, tls, replicas, maxRequest);
      client.pipeline().addLast(new Requests(maxRequest), new Relay(client, dial, log));
    }
  }
}

package org.securekeeper.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LocalUsersTest {
  private final SocketOwners owners = new SocketOwners();
  private final LocalUsers self = new LocalUsers(owners, Set.of(owners.self()));
  private final BlockingQueue<EpollSocketChannel> accepted = new LinkedBlockingQueue<>();
  private final EventLoopGroup thread = new EpollEventLoopGroup(1);
  private Channel listener;

  @BeforeEach
  void listen() {
    listener =
        new ServerBootstrap()
            .group(thread)
            .channel(EpollServerSocketChannel.class)
            .handler(
                new ChannelInboundHandlerAdapter() {
                  /** Leaves it unregistered, so that nothing reads or closes it. */
                  @Override
                  public void channelRead(ChannelHandlerContext context, Object child) {
                    accepted.add((EpollSocketChannel) child);
                  }
                })
            .childHandler(new ChannelInboundHandlerAdapter())
            .bind(InetAddress.getLoopbackAddress(), 0)
            .syncUninterruptibly()
            .channel();
  }

  @AfterEach
  void stop() {
    thread.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
  }

  @Test
  void admitsAnAllowedUserWhileItsSocketIsOpen() throws Exception {
    EpollSocketChannel ours;
    try (Socket client = connectFrom(0)) {
      ours = accepted.take();
      assertThat(self.objection(ours)).isEmpty();
      assertThat(new LocalUsers(owners, Set.of(owners.self() + 1)).objection(ours))
          .hasValue("user " + owners.self() + " may not use this proxy; see --allow-user");
      client.shutdownOutput();
      assertThat(self.objection(ours)).isEmpty();
    }
    // Linux calls a closed socket root's.
    assertThat(new LocalUsers(owners, Set.of(0)).objection(ours)).isPresent();
  }

  @Test
  void aConnectionThatWasResetDoesNotPassAsTheNextOneFromItsPort() throws Exception {
    int port;
    EpollSocketChannel strangers;
    try (Socket stranger = connectFrom(0)) {
      strangers = accepted.take();
      port = stranger.getLocalPort();
      stranger.setSoLinger(true, 0);
    }
    try (Socket unused = connectFrom(port)) {
      assertThat(self.objection(accepted.take())).isEmpty();
      assertThat(self.objection(strangers)).isPresent();
    }
  }

  private Socket connectFrom(int port) throws IOException {
    InetSocketAddress to = (InetSocketAddress) listener.localAddress();
    return new Socket(to.getAddress(), to.getPort(), to.getAddress(), port);
  }
}

package org.securekeeper.server.entry;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.Random;
import org.apache.zookeeper.common.NettyUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SocketWriterTest {
  private final EventLoopGroup loop = NettyUtils.newNioOrEpollEventLoopGroup(1);
  private Channel channel;
  private Socket client;
  private SocketWriter writer;

  @BeforeEach
  void connect() throws Exception {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      channel =
          new Bootstrap()
              .group(loop)
              .channel(NettyUtils.nioOrEpollSocketChannel())
              .option(ChannelOption.SO_SNDBUF, 64 << 10)
              .handler(new ChannelInboundHandlerAdapter())
              .connect(listener.getLocalSocketAddress())
              .sync()
              .channel();
      client = listener.accept();
    }
    client.setSoTimeout(60_000);
    writer = new SocketWriter(channel.pipeline().firstContext());
  }

  @AfterEach
  void close() throws Exception {
    client.close();
    loop.shutdownGracefully(0, 1, SECONDS).sync();
  }

  @Test
  void bytesNeverOvertakeThoseThatTheSocketHadNoRoomFor() throws Exception {
    byte[] sent = new byte[8 << 20];
    new Random(1).nextBytes(sent);
    InputStream in = client.getInputStream();
    byte[] received = new byte[sent.length];
    int first = sent.length / 2;
    // While this task holds the loop, Netty cannot use the room that the client makes.
    int read =
        loop.submit(
                () -> {
                  send(Arrays.copyOf(sent, first));
                  int taken = drain(in, received);
                  send(Arrays.copyOfRange(sent, first, sent.length));
                  return taken;
                })
            .get();
    in.readNBytes(received, read, sent.length - read);
    assertThat(read).isBetween(1, first - 1);
    assertThat(Arrays.mismatch(received, sent)).isEqualTo(-1);
  }

  @Test
  void aBrokenConnectionIsClosed() throws Exception {
    channel.config().setAutoRead(false);
    client.setSoLinger(true, 0);
    loop.submit(
            () -> {
              client.close();
              while (channel.isActive() && !loop.isShuttingDown()) {
                send(new byte[1]);
              }
              return null;
            })
        .get(60, SECONDS);
    assertThat(channel.isOpen()).isFalse();
  }

  private void send(byte[] bytes) {
    ByteBuf shared = Unpooled.directBuffer().writeBytes(bytes);
    writer.send(shared);
    shared.setZero(0, bytes.length).release();
  }

  private static int drain(InputStream in, byte[] target) throws IOException {
    int length = in.read(target);
    while (in.available() > 0) {
      length += in.read(target, length, target.length - length);
    }
    return length;
  }
}

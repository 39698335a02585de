package org.securekeeper.server;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.RequestHeader;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.RawSession;

/** Connects and leaves at a chosen point. It uses OpenSSL, whose handshake is far cheaper. */
final class BriefClient {
  enum Leaves {
    INSIDE_ITS_HELLO,
    AFTER_ITS_HELLO,
    AFTER_THE_SERVERS_HELLO,
    INSIDE_A_REQUEST,
    AFTER_CLOSING_ITS_SESSION
  }

  private final Replica replica;
  private final SslContext context;

  BriefClient(Cluster cluster) throws IOException {
    Path files = cluster.client().dir();
    replica = cluster.replica(1);
    context =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.OPENSSL)
            .keyManager(files.resolve("cert.pem").toFile(), files.resolve("key.pem").toFile())
            .trustManager(files.resolve("ca.pem").toFile())
            .build();
  }

  void visit(Leaves leaves) throws IOException {
    EmbeddedChannel tls = new EmbeddedChannel(context.newHandler(ByteBufAllocator.DEFAULT));
    try (Socket socket = Probes.plain(replica)) {
      socket.setSoTimeout(60_000);
      socket.setTcpNoDelay(true);
      byte[] hello = records(tls);
      int length = leaves == Leaves.INSIDE_ITS_HELLO ? hello.length / 2 : hello.length;
      socket.getOutputStream().write(hello, 0, length);
      switch (leaves) {
        case INSIDE_ITS_HELLO, AFTER_ITS_HELLO -> {}
        case AFTER_THE_SERVERS_HELLO -> receive(socket);
        case INSIDE_A_REQUEST -> {
          call(tls, socket, RawSession.connectRequest());
          tls.writeOutbound(Unpooled.wrappedBuffer(new byte[] {0, 0, 1, 0, 42}));
          socket.getOutputStream().write(records(tls));
        }
        case AFTER_CLOSING_ITS_SESSION -> {
          call(tls, socket, RawSession.connectRequest());
          call(tls, socket, RawSession.frame(new RequestHeader(1, OpCode.closeSession)));
        }
      }
    } finally {
      tls.pipeline().removeFirst();
      tls.finishAndReleaseAll();
    }
  }

  private static void call(EmbeddedChannel tls, Socket socket, byte[] frame) throws IOException {
    tls.releaseInbound();
    tls.writeOutbound(Unpooled.wrappedBuffer(frame));
    do {
      socket.getOutputStream().write(records(tls));
    } while (!tls.writeInbound(receive(socket)));
  }

  private static ByteBuf receive(Socket socket) throws IOException {
    byte[] bytes = new byte[8192];
    int length = socket.getInputStream().read(bytes);
    if (length < 0) {
      throw new EOFException("The server closed the connection");
    }
    return Unpooled.wrappedBuffer(bytes, 0, length);
  }

  private static byte[] records(EmbeddedChannel tls) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (ByteBuf next = tls.readOutbound(); next != null; next = tls.readOutbound()) {
      all.writeBytes(ByteBufUtil.getBytes(next));
      next.release();
    }
    return all.toByteArray();
  }
}

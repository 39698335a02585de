package org.securekeeper.server.keys;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Request;
import org.securekeeper.server.provision.WitnessCall;

/** A TLS connection to the attestation service, made anew whenever it has broken. */
final class ServiceLink implements AutoCloseable {
  private static final int CONNECT_MILLIS = 3_000;
  private static final int REPORT_SECONDS = 5;

  /** The service may have to fetch collateral. */
  private static final int EVIDENCE_SECONDS = 60;

  private final Endpoint service;
  private final Enrolment enrolment;
  private final EventLoopGroup loop =
      new NioEventLoopGroup(1, new DefaultThreadFactory("securekeeper-owner-link", true));

  private @Nullable SslContext tls;
  private @Nullable Channel channel;

  ServiceLink(Endpoint service, Enrolment enrolment) {
    this.service = service;
    this.enrolment = enrolment;
  }

  Answer ask(Request request) throws IOException, InterruptedException {
    int seconds = request.evidence().length == 0 ? REPORT_SECONDS : EVIDENCE_SECONDS;
    return exchange(request.encode(), seconds, it -> Answer.decode(ByteBuffer.wrap(it)));
  }

  WitnessCall.Reply ask(WitnessCall call) throws IOException, InterruptedException {
    return exchange(call.encode(), REPORT_SECONDS, WitnessCall.Reply::decode);
  }

  private interface Decoder<T> {
    T decode(byte[] frame) throws IOException;
  }

  private <T> T exchange(byte[] message, int seconds, Decoder<T> decoder)
      throws IOException, InterruptedException {
    try {
      Channel open = channel != null && channel.isActive() ? channel : connect();
      CompletableFuture<byte[]> answer = new CompletableFuture<>();
      Receiver receiver = open.pipeline().get(Receiver.class);
      if (receiver == null) {
        throw new IOException("it closed the connection");
      }
      receiver.expected = answer;
      open.writeAndFlush(Unpooled.wrappedBuffer(ByteBuffer.wrap(message), enrolment.credential()))
          .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
      return decoder.decode(answer.get(seconds, TimeUnit.SECONDS));
    } catch (IOException | ExecutionException | TimeoutException e) {
      disconnect();
      throw new IOException(
          "cannot reach the attestation service at " + service + ": " + why(e), e);
    }
  }

  void disconnect() {
    if (channel != null) {
      channel.close().awaitUninterruptibly();
      channel = null;
    }
  }

  @Override
  public void close() {
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private Channel connect() throws IOException, InterruptedException, ExecutionException {
    SslContext context = tls();
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
            .handler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel created) {
                    created
                        .pipeline()
                        .addLast(
                            context.newHandler(created.alloc()),
                            new LengthFieldBasedFrameDecoder(Answer.MAX_BYTES, 0, 4, 0, 4),
                            new LengthFieldPrepender(4),
                            new Receiver());
                  }
                })
            .connect(service.resolve());
    Channel opened = connecting.channel();
    channel = opened;
    connecting.get();
    SslHandler handler = opened.pipeline().get(SslHandler.class);
    if (handler != null) {
      handler.handshakeFuture().get();
    }
    return opened;
  }

  private SslContext tls() throws SSLException {
    if (tls == null) {
      tls = ServiceTls.of(enrolment);
    }
    return tls;
  }

  private static String why(Throwable failure) {
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return "what listens there is not this cluster's service";
      }
      root = cause;
    }
    if (root instanceof TimeoutException) {
      return "it does not answer";
    }
    return root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
  }

  private static final class Receiver extends SimpleChannelInboundHandler<ByteBuf> {
    volatile CompletableFuture<byte[]> expected = new CompletableFuture<>();

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
      expected.complete(ByteBufUtil.getBytes(frame));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      expected.completeExceptionally(new IOException("it closed the connection"));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      expected.completeExceptionally(cause);
      context.close();
    }
  }
}

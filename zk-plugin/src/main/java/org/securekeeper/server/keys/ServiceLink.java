package org.securekeeper.server.keys;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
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
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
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
  private @Nullable ChannelFuture link;

  ServiceLink(Endpoint service, Enrolment enrolment) {
    this.service = service;
    this.enrolment = enrolment;
  }

  /** The thread that the link's answers come on. */
  ScheduledExecutorService thread() {
    return loop;
  }

  Answer ask(Request request) throws IOException, InterruptedException {
    int seconds = request.evidence().length == 0 ? REPORT_SECONDS : EVIDENCE_SECONDS;
    try {
      return Answer.decode(ByteBuffer.wrap(send(request.encode(), seconds).get()));
    } catch (IOException | ExecutionException e) {
      throw giveUp(e);
    }
  }

  /** After a failure, call {@link #giveUp}. */
  CompletableFuture<byte[]> send(WitnessCall call) {
    return send(call.encode(), REPORT_SECONDS);
  }

  /** TLS holds the message back until the service has proved who it is. */
  @SuppressWarnings("FutureReturnValueIgnored") // Each failure ends in the answer.
  private CompletableFuture<byte[]> send(byte[] message, int seconds) {
    CompletableFuture<byte[]> answer = new CompletableFuture<>();
    try {
      ChannelFuture open = link != null && link.channel().isActive() ? link : connect();
      link = open;
      open.addListener(connected -> write(open, message, answer));
    } catch (IOException e) {
      answer.completeExceptionally(e);
    }
    Future<?> deadline =
        loop.schedule(
            () -> answer.completeExceptionally(new TimeoutException()), seconds, TimeUnit.SECONDS);
    answer.whenComplete((frame, failure) -> deadline.cancel(false));
    return answer;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void write(ChannelFuture open, byte[] message, CompletableFuture<byte[]> answer) {
    Receiver receiver = open.isSuccess() ? open.channel().pipeline().get(Receiver.class) : null;
    if (receiver == null) {
      answer.completeExceptionally(open.isSuccess() ? new ClosedChannelException() : open.cause());
      return;
    }
    receiver.expected = answer;
    ByteBuffer credential = enrolment.credential();
    int length = message.length + credential.remaining();
    ByteBuf frame = open.channel().alloc().directBuffer(Integer.BYTES + length);
    open.channel()
        .writeAndFlush(frame.writeInt(length).writeBytes(message).writeBytes(credential))
        .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
  }

  /** Hangs up, and gives the failure in the operator's words. */
  IOException giveUp(Throwable failure) {
    disconnect();
    return new IOException(
        "cannot reach the attestation service at " + service + ": " + why(failure), failure);
  }

  void disconnect() {
    if (link != null) {
      var unused = link.channel().close();
      link = null;
    }
  }

  @Override
  public void close() {
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private ChannelFuture connect() throws IOException {
    SslContext context = tls();
    return new Bootstrap()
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
                        new Receiver());
              }
            })
        .connect(service.resolve());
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
    if (root instanceof ClosedChannelException) {
      return "it closed the connection";
    } else if (root instanceof TimeoutException) {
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
      expected.completeExceptionally(new ClosedChannelException());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      expected.completeExceptionally(cause);
      context.close();
    }
  }
}

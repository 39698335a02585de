package org.securekeeper.client;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Closes a connection before the replica's certificate ends, upon which the client resumes its
 * session over a new one. TLS looks at a certificate only in the handshake, so without this a host
 * could keep a client on an old bundle for ever.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed close to the pipeline.
final class CertificateEnd extends ChannelDuplexHandler {
  private static final long MOST_NOTICE_MILLIS = Duration.ofMinutes(10).toMillis();

  private final InstantSource clock;
  private final Consumer<Instant> leaving;
  private long endMillis = Long.MAX_VALUE;
  private boolean left;

  /**
   * @param leaving hears the certificate's end, just before the connection is closed
   */
  CertificateEnd(InstantSource clock, Consumer<Instant> leaving) {
    this.clock = clock;
    this.leaving = leaving;
  }

  /** By the future and not the event, since a quick handshake can end before this is added. */
  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    SslHandler tls = context.pipeline().get(SslHandler.class);
    if (tls != null) {
      tls.handshakeFuture()
          .addListener(
              handshake -> {
                if (handshake.isSuccess()) {
                  endAt(context, firstEnd(tls));
                }
              });
    }
  }

  private static long firstEnd(SslHandler tls) throws IOException {
    long first = Long.MAX_VALUE;
    for (Certificate each : tls.engine().getSession().getPeerCertificates()) {
      first = Math.min(first, ((X509Certificate) each).getNotAfter().toInstant().toEpochMilli());
    }
    return first;
  }

  void endAt(ChannelHandlerContext context, long epochMillis) {
    endMillis = epochMillis;
    long remaining = endMillis - clock.millis();
    // A random notice, so that a replica's clients do not all leave at once.
    double share = ThreadLocalRandom.current().nextDouble(0.75, 1);
    long notice = (long) (share * Math.min(remaining / 3, MOST_NOTICE_MILLIS));
    Future<?> timer =
        context
            .executor()
            .schedule(() -> leave(context), remaining - notice, TimeUnit.MILLISECONDS);
    context.channel().closeFuture().addListener(closed -> timer.cancel(false));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (isOver()) {
      ReferenceCountUtil.release(message);
      leave(context);
    } else {
      context.fireChannelRead(message);
    }
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (isOver()) {
      ReferenceCountUtil.release(message);
      promise.setFailure(new IOException("the replica's certificate has ended"));
      leave(context);
    } else {
      context.write(message, promise);
    }
  }

  /** The timer alone would not do: it stands still while the machine sleeps. */
  private boolean isOver() {
    return clock.millis() > endMillis;
  }

  private void leave(ChannelHandlerContext context) {
    if (!left) {
      left = true;
      leaving.accept(Instant.ofEpochMilli(endMillis));
      context.close();
    }
  }
}

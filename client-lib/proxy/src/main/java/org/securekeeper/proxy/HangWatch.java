package org.securekeeper.proxy;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Finds that a replica hangs: it has been silent for half the session timeout, while a request has
 * waited for a sixth. Clients give up at two thirds, and some never do, so the proxy comes first
 * and knows which replica to avoid.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The caller of a write holds its promise.
final class HangWatch extends ChannelDuplexHandler {
  private static final int TICKS_PER_TIMEOUT = 24;
  private static final int LEAST_TIMEOUT_MILLIS = 1000;

  private final long tickMillis;
  private final Runnable hung;
  private int silentTicks;
  private int waitedTicks;
  private boolean asked;

  HangWatch(int sessionTimeoutMillis, Runnable hung) {
    tickMillis = Math.max(LEAST_TIMEOUT_MILLIS, sessionTimeoutMillis) / TICKS_PER_TIMEOUT;
    this.hung = hung;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    // Counted in ticks, so that a pause of the proxy itself is not blamed on the replica.
    Future<?> timer =
        context
            .executor()
            .scheduleWithFixedDelay(
                () -> tick(context), tickMillis, tickMillis, TimeUnit.MILLISECONDS);
    context.channel().closeFuture().addListener(closed -> timer.cancel(false));
  }

  @Override
  public void write(ChannelHandlerContext context, Object request, ChannelPromise promise) {
    asked = true;
    context.write(request, promise);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object reply) {
    silentTicks = 0;
    waitedTicks = 0;
    asked = false;
    context.fireChannelRead(reply);
  }

  private void tick(ChannelHandlerContext context) {
    // While a slow client holds the replies back, the silence is not the replica's.
    if (context.channel().config().isAutoRead()) {
      silentTicks++;
      // Requests that cannot even be sent are waiting too.
      waitedTicks += asked || !context.channel().isWritable() ? 1 : 0;
      if (silentTicks >= TICKS_PER_TIMEOUT / 2 && waitedTicks >= TICKS_PER_TIMEOUT / 6) {
        hung.run();
      }
    }
  }
}

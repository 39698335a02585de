package org.apache.zookeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.AttributeKey;
import org.jspecify.annotations.Nullable;

/**
 * Puts a handler in front of ZooKeeper's own on each connection. It sits in ZooKeeper's package
 * because the members that it needs are package-private; it is no API.
 */
public abstract class HookedCnxnFactory extends NettyServerCnxnFactory {
  private static final AttributeKey<NettyServerCnxn> CONNECTION =
      AttributeKey.valueOf("NettyServerCnxn");

  protected HookedCnxnFactory() {
    // The handler in front decides when to read, and this mode would read behind its back.
    setAdvancedFlowControlEnabled(false);
    channelHandler =
        new CnxnChannelHandler() {
          @Override
          public void channelActive(ChannelHandlerContext ctx) throws Exception {
            super.channelActive(ctx);
            HookedCnxn cnxn = hook(ctx.channel());
            if (cnxn == null) {
              var unused = ctx.close();
            } else {
              ctx.pipeline().addFirst(newFrontHandler(ctx.channel(), cnxn));
            }
          }
        };
  }

  /** Swaps the connection that ZooKeeper has just admitted for ours. Null if it has none. */
  private @Nullable HookedCnxn hook(Channel channel) {
    NettyServerCnxn stock = channel.attr(CONNECTION).get();
    if (stock == null) {
      return null;
    }
    HookedCnxn hooked = new HookedCnxn(channel, zkServer, this);
    // Whoever takes a connection out of the set owes the count for its address.
    if (!cnxns.remove(stock)) {
      return null;
    }
    cnxns.add(hooked);
    channel.attr(CONNECTION).set(hooked);
    return hooked;
  }

  /** Called on the channel's event loop, before its first read. */
  protected abstract ChannelHandler newFrontHandler(Channel channel, HookedCnxn cnxn);

  /** The first request processor of a standalone server that has started. */
  protected static PrepRequestProcessor prepProcessorOf(ZooKeeperServer standalone) {
    return (PrepRequestProcessor) standalone.firstProcessor;
  }
}

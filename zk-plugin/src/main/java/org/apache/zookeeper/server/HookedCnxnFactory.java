package org.apache.zookeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.AttributeKey;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;

/** Puts a replica's handler in front of ZooKeeper's own on each connection. */
public abstract class HookedCnxnFactory extends NettyServerCnxnFactory {
  private static final AttributeKey<NettyServerCnxn> CONNECTION = Private.CONNECTION.get(null);
  private static final AttributeKey<HookedCnxnFactory> FACTORY =
      AttributeKey.valueOf("securekeeper-factory");

  /** ZooKeeper makes the factory by reflection, with no argument. A JVM runs one server. */
  private static volatile @Nullable Hooks running;

  protected HookedCnxnFactory() {
    // The handler in front decides when to read, and this mode would read behind its back.
    setAdvancedFlowControlEnabled(false);
    channelHandler =
        new CnxnChannelHandler() {
          @Override
          public void channelActive(ChannelHandlerContext ctx) throws Exception {
            super.channelActive(ctx);
            hook(ctx.channel());
          }
        };
    if (running != null) {
      running.registerMetrics();
    }
  }

  /** Swaps the connection that ZooKeeper has just admitted for ours. */
  private void hook(Channel channel) {
    NettyServerCnxn stock = channel.attr(CONNECTION).get();
    // Whoever takes a connection out of the set owes the count for its address.
    if (stock == null || !cnxns.remove(stock)) {
      var unused = channel.close();
      return;
    }
    HookedCnxn hooked = new HookedCnxn(channel, zkServer, this);
    cnxns.add(hooked);
    channel.attr(CONNECTION).set(hooked);
    channel.attr(FACTORY).set(this);
    channel.pipeline().addFirst(hooks().admit(channel, hooked));
  }

  /** The connection is no client's after all, so no election may close it. */
  public static void disown(Channel channel) {
    NettyServerCnxn cnxn = channel.attr(CONNECTION).get();
    HookedCnxnFactory factory = channel.attr(FACTORY).get();
    if (cnxn != null && factory.cnxns.remove(cnxn)) {
      factory.removeCnxnFromIpMap(cnxn, ((InetSocketAddress) channel.remoteAddress()).getAddress());
    }
  }

  /** Under any main class but ours, the port stays shut. */
  @Override
  public final void start() {
    Hooks hooks = hooks();
    super.start();
    hooks.listen(
        getLocalPort(),
        () -> Optional.ofNullable(zkServer).map(ZooKeeperServer::getState).orElse(""));
  }

  /** Only a standalone server starts this way. Its port opens once all hooks are in. */
  @Override
  public final void startup(ZooKeeperServer server, boolean startServer)
      throws IOException, InterruptedException {
    HookedDatabase database = hooks().database();
    database.storage().setServerStats(server.serverStats());
    server.setTxnLogFactory(database.storage());
    server.setZKDatabase(database);
    setZooKeeperServer(server);
    server.startdata();
    hooks().open(Members.ALONE, server::isRunning);
    server.startup();
    hooks().lead(HookedPrepProcessor.replacing(server));
    start();
  }

  private static Hooks hooks() {
    Hooks hooks = running;
    if (hooks == null) {
      throw new ExplainedException(
          "The counter hook is missing, so sequential creates would fail: start the server with"
              + " the main class org.securekeeper.server.SecureKeeperMain");
    }
    return hooks;
  }

  /** Has the next server that starts in this JVM use this factory, and the factory these hooks. */
  public static void use(Class<? extends HookedCnxnFactory> factory, Hooks hooks) {
    System.setProperty(ZOOKEEPER_SERVER_CNXN_FACTORY, factory.getName());
    running = hooks;
  }
}

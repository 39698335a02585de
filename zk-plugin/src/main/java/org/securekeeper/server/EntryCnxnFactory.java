package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.WriteBufferWaterMark;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Future;
import org.apache.zookeeper.server.HookedCnxn;
import org.apache.zookeeper.server.HookedCnxnFactory;
import org.apache.zookeeper.server.NettyServerCnxn;
import org.apache.zookeeper.server.ServerMetrics;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.slf4j.LoggerFactory;

/** ZooKeeper's {@code serverCnxnFactory}: every client's bytes pass through an entry enclave. */
public final class EntryCnxnFactory extends HookedCnxnFactory {
  private static final SparingLog LOG =
      new SparingLog(LoggerFactory.getLogger(EntryCnxnFactory.class));
  private static final WriteBufferWaterMark UNSENT = new WriteBufferWaterMark(256 << 10, 1 << 20);

  private final Replica replica = SecureKeeperMain.replica();

  /**
   * @throws StartupException under any main class but {@link SecureKeeperMain}
   */
  public EntryCnxnFactory() {}

  @Override
  public void configure(InetSocketAddress address, int maxPerHost, int backlog, boolean secure)
      throws IOException {
    super.configure(address, maxPerHost, backlog, secure);
    replica.metrics.register(
        ServerMetrics.getMetrics().getMetricsProvider().getRootContext(), replica);
  }

  /** Only a standalone server starts this way. Its port opens once the counter hook is in. */
  @Override
  public void startup(ZooKeeperServer server, boolean startServer)
      throws IOException, InterruptedException {
    setZooKeeperServer(server);
    server.startdata();
    replica.open(server.getZKDatabase());
    server.startup();
    CounterProcessor.replace(prepProcessorOf(server), replica);
    start();
  }

  @Override
  protected ChannelHandler newFrontHandler(Channel channel, HookedCnxn cnxn) {
    channel.config().setWriteBufferWaterMark(UNSENT);
    Future<?> deadline =
        channel
            .eventLoop()
            .schedule(
                () -> dropIfSessionless(channel, cnxn),
                replica.settings.handshakeTimeout().toMillis(),
                MILLISECONDS);
    channel.closeFuture().addListener(closed -> deadline.cancel(false));
    return new Doorway(replica, () -> new EntryHandler(replica, channel, cnxn));
  }

  /** From here on, the session's own timeout ends a silent connection. */
  private void dropIfSessionless(Channel channel, NettyServerCnxn cnxn) {
    if (cnxn.getSessionId() == 0) {
      LOG.warn(
          "Dropping {}: no session within securekeeper.handshakeTimeoutMs",
          channel.remoteAddress());
      replica.metrics.droppedConnections.increment();
      var unused = channel.close();
    }
  }
}

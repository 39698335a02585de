package org.securekeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import java.io.IOException;
import java.util.Objects;
import org.apache.zookeeper.server.HookedCnxn;
import org.apache.zookeeper.server.HookedCnxnFactory;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.ledger.Members;

/** ZooKeeper's {@code serverCnxnFactory}: every client's bytes pass through an entry enclave. */
public final class EntryCnxnFactory extends HookedCnxnFactory {
  private volatile @Nullable Replica replica;
  private @Nullable FileTxnSnapLog storage;

  /** Under any main class but {@link SecureKeeperMain}, it refuses to open its port. */
  public EntryCnxnFactory() {}

  /** ZooKeeper makes the factory by reflection, so it gets its replica afterwards. */
  static void attach(@Nullable ServerCnxnFactory made, Replica replica, FileTxnSnapLog storage) {
    if (made instanceof EntryCnxnFactory factory) {
      factory.replica = replica;
      factory.storage = storage;
      replica.registerMetrics();
    }
  }

  @Override
  public void start() {
    replica();
    super.start();
  }

  /** Only a standalone server starts this way. Its port opens once the counter hook is in. */
  @Override
  public void startup(ZooKeeperServer server, boolean startServer)
      throws IOException, InterruptedException {
    Replica replica = replica();
    Objects.requireNonNull(storage).setServerStats(server.serverStats());
    server.setTxnLogFactory(storage);
    server.setZKDatabase(replica.ledger.database());
    setZooKeeperServer(server);
    server.startdata();
    replica.open(Members.ALONE, server::isRunning);
    server.startup();
    replica.hookCounter(prepProcessorOf(server));
    start();
  }

  @Override
  protected ChannelHandler newFrontHandler(Channel channel, HookedCnxn cnxn) {
    return replica().admit(channel, cnxn);
  }

  private Replica replica() {
    Replica attached = replica;
    if (attached == null) {
      throw new ExplainedException(
          "The counter hook is missing, so sequential creates would fail: start the server with"
              + " the main class org.securekeeper.server.SecureKeeperMain");
    }
    return attached;
  }
}

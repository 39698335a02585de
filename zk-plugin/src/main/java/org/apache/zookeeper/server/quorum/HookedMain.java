package org.apache.zookeeper.server.quorum;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.server.DatadirCleanupManager;
import org.apache.zookeeper.server.HookedCnxnFactory;
import org.apache.zookeeper.server.Hooks;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;

/** Runs ZooKeeper with a replica's hooks, alone or in an ensemble. */
public final class HookedMain extends QuorumPeerMain {
  private final Hooks hooks;

  private HookedMain(Hooks hooks) {
    this.hooks = hooks;
  }

  /** Returns once the server has stopped: after an error, or because {@code stop} has come. */
  public static void run(
      QuorumPeerConfig config,
      Class<? extends HookedCnxnFactory> factory,
      Hooks hooks,
      CompletableFuture<?> stop)
      throws IOException, AdminServerException {
    HookedCnxnFactory.use(factory, hooks);
    var purging =
        new DatadirCleanupManager(
            config.getDataDir(),
            config.getDataLogDir(),
            config.getSnapRetainCount(),
            config.getPurgeInterval());
    purging.start();
    if (config.isDistributed()) {
      HookedMain member = new HookedMain(hooks);
      var unused = stop.thenRun(member::close);
      member.runFromConfig(config);
    } else {
      ServerConfig alone = new ServerConfig();
      alone.readFrom(config);
      ZooKeeperServerMain server = new ZooKeeperServerMain();
      var unused = stop.thenRun(server::close);
      server.runFromConfig(alone);
    }
    if (config.getPurgeInterval() > 0) {
      purging.shutdown();
    }
  }

  @Override
  protected QuorumPeer getQuorumPeer() throws SaslException {
    return new HookedQuorumPeer(hooks);
  }
}

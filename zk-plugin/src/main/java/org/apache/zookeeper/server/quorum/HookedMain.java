package org.apache.zookeeper.server.quorum;

import java.io.IOException;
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

  /** Returns once the server has stopped. */
  public static void run(
      QuorumPeerConfig config, Class<? extends HookedCnxnFactory> factory, Hooks hooks)
      throws IOException, AdminServerException {
    HookedCnxnFactory.use(factory, hooks);
    new DatadirCleanupManager(
            config.getDataDir(),
            config.getDataLogDir(),
            config.getSnapRetainCount(),
            config.getPurgeInterval())
        .start();
    if (config.isDistributed()) {
      new HookedMain(hooks).runFromConfig(config);
    } else {
      ServerConfig alone = new ServerConfig();
      alone.readFrom(config);
      new ZooKeeperServerMain().runFromConfig(alone);
    }
  }

  @Override
  protected QuorumPeer getQuorumPeer() throws SaslException {
    return new HookedQuorumPeer(hooks);
  }
}

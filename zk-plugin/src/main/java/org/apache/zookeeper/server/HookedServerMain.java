package org.apache.zookeeper.server;

import java.io.IOException;
import java.util.function.Consumer;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/** Runs a standalone server. It sits in ZooKeeper's package to see the connection factory. */
public final class HookedServerMain extends ZooKeeperServerMain {
  /** Gives {@code hook} the factory before that has started. */
  public void run(QuorumPeerConfig file, Consumer<ServerCnxnFactory> hook)
      throws IOException, AdminServerException {
    ServerConfig config =
        new ServerConfig() {
          /** ZooKeeper asks this once, between making the factory and configuring it. */
          @Override
          public int getMaxClientCnxns() {
            hook.accept(getCnxnFactory());
            return super.getMaxClientCnxns();
          }
        };
    config.readFrom(file);
    runFromConfig(config);
  }
}

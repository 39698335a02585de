package org.apache.zookeeper.server.quorum;

import java.io.IOException;
import java.util.function.Consumer;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/**
 * A leader that hands its {@link PrepRequestProcessor} to a hook before it serves. It sits in
 * ZooKeeper's package because that field is package-private; it is no API.
 */
public final class HookedLeaderServer extends LeaderZooKeeperServer {
  private final Consumer<PrepRequestProcessor> hook;

  public HookedLeaderServer(
      FileTxnSnapLog log, QuorumPeer self, Consumer<PrepRequestProcessor> hook) throws IOException {
    super(log, self, self.getZkDb());
    this.hook = hook;
  }

  @Override
  protected void setupRequestProcessors() {
    super.setupRequestProcessors();
    hook.accept(prepRequestProcessor);
  }
}

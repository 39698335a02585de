package org.apache.zookeeper.server.quorum;

import java.io.IOException;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.server.Hooks;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.jspecify.annotations.Nullable;

/** A member of an ensemble that uses a replica's storage, and tells it of each term. */
final class HookedQuorumPeer extends QuorumPeer {
  private final Hooks hooks;
  private final PeerLinks links;
  private final Abdication abdication;
  private volatile boolean inQuorum;
  private boolean opened;

  HookedQuorumPeer(Hooks hooks) throws SaslException {
    this.hooks = hooks;
    this.links = new PeerLinks(this, hooks);
    this.abdication = new Abdication(hooks::handicap);
  }

  @Override
  public void setTxnFactory(FileTxnSnapLog stock) {
    super.setTxnFactory(hooks.database().storage());
  }

  @Override
  public void setZKDatabase(ZKDatabase stock) {
    super.setZKDatabase(hooks.database());
  }

  @Override
  public QuorumCnxManager createCnxnManager() {
    return links.electionPort();
  }

  /** The first call falls between loading the data and the first vote. */
  @Override
  public synchronized void startLeaderElection() {
    if (!opened) {
      opened = true;
      hooks.open(links, () -> inQuorum);
    }
    super.startLeaderElection();
  }

  @Override
  protected Election makeLEStrategy() {
    abdication.await(this::isRunning);
    return super.makeLEStrategy();
  }

  @Override
  protected Leader makeLeader(FileTxnSnapLog log) throws IOException {
    return new HookedLeader(
        this,
        log,
        (leader, prep) -> {
          hooks.lead(prep);
          abdication.watch(this, leader);
        });
  }

  @Override
  protected Follower makeFollower(FileTxnSnapLog log) throws IOException {
    return new HookedFollower(this, log);
  }

  /** A learner calls this once it is up to date, and every member with null as its term ends. */
  @Override
  public void setZooKeeperServer(@Nullable ZooKeeperServer server) {
    inQuorum = server != null && !(server instanceof ReadOnlyZooKeeperServer);
    if (server == null) {
      hooks.endTerm();
    } else if (server instanceof LearnerZooKeeperServer) {
      hooks.follow();
    }
    super.setZooKeeperServer(server);
  }

  @Override
  public void setAcceptedEpoch(long epoch) {
    try {
      super.setAcceptedEpoch(epoch);
    } catch (IOException e) {
      throw hooks.database().storage().halt("the file acceptedEpoch", e);
    }
  }

  @Override
  public void setCurrentEpoch(long epoch) {
    try {
      super.setCurrentEpoch(epoch);
    } catch (IOException e) {
      throw hooks.database().storage().halt("the file currentEpoch", e);
    }
  }
}

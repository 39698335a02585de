package org.securekeeper.server;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.Set;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.quorum.HookedLeaderServer;
import org.apache.zookeeper.server.quorum.HookedQuorumPeer;
import org.apache.zookeeper.server.quorum.Leader;
import org.apache.zookeeper.server.quorum.LearnerZooKeeperServer;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.apache.zookeeper.server.quorum.ReadOnlyZooKeeperServer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.ledger.Members;
import org.securekeeper.server.monitor.GuardedStorage;

/** Runs a member of an ensemble, with the counter hook in place whenever it leads. */
final class Ensemble extends QuorumPeerMain {
  private final Replica replica;
  private final GuardedStorage storage;

  Ensemble(Replica replica, GuardedStorage storage) {
    this.replica = replica;
    this.storage = storage;
  }

  @Override
  protected QuorumPeer getQuorumPeer() throws SaslException {
    return new Peer();
  }

  private final class Peer extends HookedQuorumPeer implements Members {
    private volatile boolean inQuorum;
    private boolean opened;

    Peer() throws SaslException {}

    @Override
    public long self() {
      return getMyId();
    }

    @Override
    public Set<Long> voters() {
      return Set.copyOf(getVotingView().keySet());
    }

    @Override
    public Set<Long> all() {
      return Set.copyOf(getView().keySet());
    }

    @Override
    protected void accept(Socket socket, DataInputStream in) throws IOException {
      replica.ledger.serve(socket, in);
    }

    @Override
    public void setZKDatabase(ZKDatabase stock) {
      super.setZKDatabase(replica.ledger.database());
    }

    /** A learner calls this once it is up to date, and every member with null as its term ends. */
    @Override
    public void setZooKeeperServer(@Nullable ZooKeeperServer server) {
      inQuorum = server != null && !(server instanceof ReadOnlyZooKeeperServer);
      if (server == null) {
        replica.ledger.endTerm();
      } else if (server instanceof LearnerZooKeeperServer) {
        replica.ledger.beginTerm(null);
      }
      super.setZooKeeperServer(server);
    }

    @Override
    public void setCnxnFactory(ServerCnxnFactory factory) {
      EntryCnxnFactory.attach(factory, replica, storage);
      super.setCnxnFactory(factory);
    }

    @Override
    public void setTxnFactory(FileTxnSnapLog stock) {
      super.setTxnFactory(storage);
    }

    @Override
    public void setAcceptedEpoch(long epoch) {
      try {
        super.setAcceptedEpoch(epoch);
      } catch (IOException e) {
        throw storage.halt("the file acceptedEpoch", e);
      }
    }

    @Override
    public void setCurrentEpoch(long epoch) {
      try {
        super.setCurrentEpoch(epoch);
      } catch (IOException e) {
        throw storage.halt("the file currentEpoch", e);
      }
    }

    /** The first call falls between loading the data and the first vote. */
    @Override
    public synchronized void startLeaderElection() {
      if (!opened) {
        opened = true;
        replica.open(this, () -> inQuorum);
      }
      super.startLeaderElection();
    }

    @Override
    protected Leader makeLeader(FileTxnSnapLog log) throws IOException, X509Exception {
      return new Leader(this, new HookedLeaderServer(log, this, replica::hookCounter));
    }
  }
}

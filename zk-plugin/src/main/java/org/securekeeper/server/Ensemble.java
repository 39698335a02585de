package org.securekeeper.server;

import java.io.IOException;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.quorum.HookedLeaderServer;
import org.apache.zookeeper.server.quorum.Leader;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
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
    return new QuorumPeer() {
      private boolean opened;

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
          replica.open(getZkDb());
        }
        super.startLeaderElection();
      }

      @Override
      protected Leader makeLeader(FileTxnSnapLog log) throws IOException, X509Exception {
        return new Leader(this, new HookedLeaderServer(log, this, replica::hookCounter));
      }
    };
  }
}

package org.apache.zookeeper.server.quorum;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.util.function.BiConsumer;
import org.apache.jute.BinaryOutputArchive;
import org.apache.zookeeper.server.BatchLog;
import org.apache.zookeeper.server.BatchQueue;
import org.apache.zookeeper.server.FinalRequestProcessor;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.server.HookedPrepProcessor;
import org.apache.zookeeper.server.Private;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.RequestProcessor;
import org.apache.zookeeper.server.Rounds;
import org.apache.zookeeper.server.Wakes;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/** A leader with ZooKeeper's own stages, which pass their work on in batches. */
final class HookedLeader extends Leader {
  private static final class Server extends LeaderZooKeeperServer {
    private final BiConsumer<Leader, HookedPrepProcessor> onQuorum;

    Server(FileTxnSnapLog log, QuorumPeer peer, BiConsumer<Leader, HookedPrepProcessor> onQuorum)
        throws IOException {
      super(log, peer, peer.getZkDb());
      this.onQuorum = onQuorum;
    }

    @Override
    protected void setupRequestProcessors() {
      HookedLeader leader = (HookedLeader) getLeader();
      RequestProcessor last =
          new ToBeAppliedRequestProcessor(new FinalRequestProcessor(this), leader);
      commitProcessor = new BatchCommits(last, this, false);
      commitProcessor.start();
      ProposalRequestProcessor proposals = new ProposalRequestProcessor(this, commitProcessor);
      leader.log = new BatchLog(this, new AckRequestProcessor(leader));
      proposals.syncProcessor = leader.log;
      proposals.initialize();
      HookedPrepProcessor prep = new HookedPrepProcessor(this, proposals, leader.rounds);
      prepRequestProcessor = prep;
      firstProcessor = new LeaderRequestProcessor(this, prep);
      Private.call(LeaderZooKeeperServer.class, "setupContainerManager", this);
      onQuorum.accept(leader, prep);
    }
  }

  private final Rounds rounds = new Rounds();
  private BatchLog log;

  /** {@code onQuorum} must start the processor that it gets. */
  HookedLeader(
      QuorumPeer peer, FileTxnSnapLog log, BiConsumer<Leader, HookedPrepProcessor> onQuorum)
      throws IOException {
    super(peer, new Server(log, peer, onQuorum));
    rounds.waitFor(() -> !outstandingProposals.isEmpty());
  }

  /** This is the handler's first deed, so nothing has used its queue. */
  @Override
  public void addLearnerHandler(LearnerHandler handler) {
    Private.LEARNER_QUEUE.set(handler, new BatchQueue<>());
    super.addLearnerHandler(handler);
  }

  /** On the handler's thread, which next brings its learner up to date. */
  @Override
  public void waitForEpochAck(long server, StateSummary state)
      throws IOException, InterruptedException {
    super.waitForEpochAck(server, state);
    if (Thread.currentThread() instanceof LearnerHandler
        && getZKDatabase() instanceof HookedDatabase database) {
      database.readLogAfter(state.getLastZxid());
    }
  }

  /** On the handler's thread, while the learner waits and both streams are empty. */
  @Override
  public synchronized long startForwarding(LearnerHandler handler, long lastSeenZxid) {
    try {
      BufferedOutputStream out = BatchStreams.to(handler.getSocket());
      Private.FROM_LEARNER.set(handler, BatchStreams.from(handler.getSocket()));
      handler.setBufferedOutput(out);
      handler.setOutputArchive(BinaryOutputArchive.getArchive(out));
    } catch (IOException e) {
      throw new UncheckedIOException("The learner has hung up", e);
    }
    return super.startForwarding(handler, lastSeenZxid);
  }

  @Override
  public void removeLearnerHandler(LearnerHandler handler) {
    if (Thread.currentThread() == handler) {
      Wakes.release();
    }
    super.removeLearnerHandler(handler);
  }

  @Override
  public Proposal propose(Request request) throws XidRolloverException {
    Proposal proposal = super.propose(request);
    log.expect(proposal.getQuorumPacket());
    return proposal;
  }

  @Override
  public void submitLearnerRequest(Request request) {
    Wakes.hold();
    super.submitLearnerRequest(request);
  }

  @Override
  public synchronized void processAck(long server, long zxid, SocketAddress from) {
    Wakes.hold();
    super.processAck(server, zxid, from);
    rounds.moved();
  }
}

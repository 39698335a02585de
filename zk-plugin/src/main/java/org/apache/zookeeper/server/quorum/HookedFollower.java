package org.apache.zookeeper.server.quorum;

import java.io.IOException;
import org.apache.jute.BinaryOutputArchive;
import org.apache.zookeeper.server.BatchLog;
import org.apache.zookeeper.server.BatchQueue;
import org.apache.zookeeper.server.FinalRequestProcessor;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.Wakes;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/** A follower with ZooKeeper's own stages, which pass their work on in batches. */
final class HookedFollower extends Follower {
  private static final class Server extends FollowerZooKeeperServer {
    Server(FileTxnSnapLog log, QuorumPeer peer) throws IOException {
      super(log, peer, peer.getZkDb());
    }

    @Override
    protected void setupRequestProcessors() {
      commitProcessor = new BatchCommits(new FinalRequestProcessor(this), this, true);
      commitProcessor.start();
      FollowerRequestProcessor forwarder = new FollowerRequestProcessor(this, commitProcessor);
      forwarder.queuedRequests = new Forwarding();
      firstProcessor = forwarder;
      forwarder.start();
      syncProcessor = new BatchLog(this, new SendAckRequestProcessor(getFollower()));
      syncProcessor.start();
    }
  }

  /** The forwarder's queue. Its writes leave for the leader once it has run dry. */
  private static final class Forwarding extends BatchQueue<Request> {
    private static final long serialVersionUID = 1;

    @Override
    public Request take() throws InterruptedException {
      Request next = super.take();
      Wakes.hold();
      return next;
    }
  }

  private final Runnable flush = this::flush;

  HookedFollower(QuorumPeer peer, FileTxnSnapLog log) throws IOException {
    super(peer, new Server(log, peer));
  }

  @Override
  protected void connectToLeader(MultipleAddresses leader, String hostname) throws IOException {
    super.connectToLeader(leader, hostname);
    leaderIs = BatchStreams.from(sock);
    bufferedOutput = BatchStreams.to(sock);
    leaderOs = BinaryOutputArchive.getArchive(bufferedOutput);
  }

  @Override
  protected void processPacket(QuorumPacket packet) throws Exception {
    Wakes.hold();
    if (packet.getType() == Leader.PROPOSAL && fzk.syncProcessor instanceof BatchLog log) {
      log.expect(packet);
    }
    super.processPacket(packet);
  }

  @Override
  void followLeader() throws InterruptedException {
    try {
      super.followLeader();
    } finally {
      Wakes.release();
    }
  }

  @Override
  void writePacket(QuorumPacket packet, boolean now) throws IOException {
    boolean forwards = packet != null && packet.getType() == Leader.REQUEST;
    super.writePacket(packet, now && !forwards);
    if (forwards) {
      Wakes.afterwards(flush);
    }
  }

  private void flush() {
    try {
      super.writePacket(null, true);
    } catch (IOException e) {
      LOG.warn("Closing the connection to the leader, which takes no more requests", e);
      closeSocket();
    }
  }
}

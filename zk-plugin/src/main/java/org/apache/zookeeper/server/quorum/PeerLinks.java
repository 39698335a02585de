package org.apache.zookeeper.server.quorum;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.zookeeper.common.IOUtils;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.server.Hooks;
import org.apache.zookeeper.server.Members;
import org.apache.zookeeper.server.quorum.flexible.QuorumHierarchical;
import org.apache.zookeeper.server.quorum.flexible.QuorumVerifier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Links of our own between the members of an ensemble. They share the election port, with its TLS
 * and SASL, so they need no setting and no hole in a firewall.
 */
record PeerLinks(QuorumPeer peer, Hooks hooks) implements Members {
  private static final Logger LOG = LoggerFactory.getLogger(PeerLinks.class);
  private static final int CONNECT_MILLIS = 3_000;

  /** "SKLEDGR1". ZooKeeper's own links start with a negative version, or a small server id. */
  private static final long MARK = 0x534b4c4544475231L;

  @Override
  public long self() {
    return peer.getMyId();
  }

  @Override
  public Map<Long, Long> weights() {
    QuorumVerifier rule = peer.getQuorumVerifier();
    Map<Long, Long> weights = new HashMap<>();
    rule.getAllMembers().keySet().forEach(member -> weights.put(member, 0L));
    rule.getVotingMembers().keySet().forEach(voter -> weights.put(voter, rule.getWeight(voter)));
    return weights;
  }

  /** Weights need one group. Only the rule's text, which is its configuration, shows them all. */
  @Override
  public @Nullable String otherQuorumRule() {
    QuorumVerifier rule = peer.getQuorumVerifier();
    if (rule.getOraclePath() != null) {
      return "oraclePath";
    }
    return rule instanceof QuorumHierarchical
            && rule.toString().lines().filter(line -> line.startsWith("group.")).count() > 1
        ? "every group but one"
        : null;
  }

  @Override
  public Socket dial(long server) throws IOException {
    QuorumPeer.QuorumServer member = peer.getView().get(server);
    if (member == null || member.electionAddr.isEmpty()) {
      throw new IOException("server " + server + " has no election port");
    }
    // The caller tries again, so chance finds whichever of several addresses works.
    List<InetSocketAddress> all = List.copyOf(member.electionAddr.getAllAddresses());
    InetSocketAddress address = all.get(ThreadLocalRandom.current().nextInt(all.size()));
    Socket socket = newSocket();
    try {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(CONNECT_MILLIS);
      socket.connect(
          new InetSocketAddress(address.getHostString(), address.getPort()), CONNECT_MILLIS);
      socket.getOutputStream().write(ByteBuffer.allocate(Long.BYTES).putLong(MARK).array());
      peer.authLearner.authenticate(socket, member.hostname);
      return socket;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  private Socket newSocket() throws IOException {
    try {
      return peer.isSslQuorum() ? peer.getX509Util().createSSLSocket() : new Socket();
    } catch (X509Exception e) {
      throw new IOException("the quorum's TLS is not set up", e);
    }
  }

  /** As ZooKeeper makes it, but it hands the links that start with our mark to the replica. */
  QuorumCnxManager electionPort() {
    int chosen = Integer.getInteger(QuorumPeer.QUORUM_CNXN_TIMEOUT_MS, -1);
    return new QuorumCnxManager(
        peer,
        peer.getMyId(),
        peer.getView(),
        peer.authServer,
        peer.authLearner,
        chosen > 0 ? chosen : peer.tickTime * peer.syncLimit,
        peer.getQuorumListenOnAllIPs(),
        peer.quorumCnxnThreadsSize,
        peer.isQuorumSaslAuthEnabled()) {
      @Override
      public void receiveConnection(Socket socket) {
        try {
          sort(this, socket);
        } catch (IOException | ReflectiveOperationException e) {
          LOG.warn(
              "Closing the election port's connection from {}", socket.getRemoteSocketAddress(), e);
          IOUtils.cleanup(LOG, socket);
        }
      }
    };
  }

  private void sort(QuorumCnxManager stock, Socket socket)
      throws IOException, ReflectiveOperationException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    in.mark(Long.BYTES);
    if (in.readLong() == MARK) {
      peer.authServer.authenticate(socket, in);
      hooks.serve(socket, in);
      return;
    }
    in.reset();
    Method handler =
        QuorumCnxManager.class.getDeclaredMethod(
            "handleConnection", Socket.class, DataInputStream.class);
    handler.setAccessible(true);
    handler.invoke(stock, socket, in);
  }
}

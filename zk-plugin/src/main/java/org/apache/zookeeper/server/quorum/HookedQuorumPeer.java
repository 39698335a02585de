package org.apache.zookeeper.server.quorum;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.common.X509Exception;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A member of an ensemble whose election port also takes links of our own, under the same TLS and
 * SASL, so that they need no setting and no hole in a firewall. It sits in ZooKeeper's package
 * because the members that it needs are package-private.
 */
public abstract class HookedQuorumPeer extends QuorumPeer {
  private static final Logger LOG = LoggerFactory.getLogger(HookedQuorumPeer.class);
  private static final int CONNECT_MILLIS = 3_000;

  /** "SKLEDGR1". ZooKeeper's own links start with a negative version, or a small server id. */
  private static final long MARK = 0x534b4c4544475231L;

  protected HookedQuorumPeer() throws SaslException {}

  /** Takes over a link that a peer has dialled. It must not block. */
  protected abstract void accept(Socket socket, DataInputStream in) throws IOException;

  public final Socket dial(long server) throws IOException {
    QuorumServer member = getView().get(server);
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
      authLearner.authenticate(socket, member.hostname);
      return socket;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  @Override
  public final QuorumCnxManager createCnxnManager() {
    int chosen = Integer.getInteger(QUORUM_CNXN_TIMEOUT_MS, -1);
    Method stockHandler = stockHandler();
    return new QuorumCnxManager(
        this,
        getMyId(),
        getView(),
        authServer,
        authLearner,
        chosen > 0 ? chosen : tickTime * syncLimit,
        getQuorumListenOnAllIPs(),
        quorumCnxnThreadsSize,
        isQuorumSaslAuthEnabled()) {
      @Override
      public void receiveConnection(Socket socket) {
        try {
          DataInputStream in =
              new DataInputStream(new BufferedInputStream(socket.getInputStream()));
          in.mark(Long.BYTES);
          if (in.readLong() == MARK) {
            authServer.authenticate(socket, in);
            accept(socket, in);
          } else {
            in.reset();
            stockHandler.invoke(this, socket, in);
          }
        } catch (IOException | ReflectiveOperationException e) {
          LOG.warn(
              "Closing the election port's connection from {}", socket.getRemoteSocketAddress(), e);
          close(socket);
        }
      }
    };
  }

  private Socket newSocket() throws IOException {
    try {
      return isSslQuorum() ? getX509Util().createSSLSocket() : new Socket();
    } catch (X509Exception e) {
      throw new IOException("the quorum's TLS is not set up", e);
    }
  }

  private static void close(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      LOG.debug("Cannot close a socket", e);
    }
  }

  private static Method stockHandler() {
    try {
      Method handler =
          QuorumCnxManager.class.getDeclaredMethod(
              "handleConnection", Socket.class, DataInputStream.class);
      handler.setAccessible(true);
      return handler;
    } catch (NoSuchMethodException e) {
      throw new LinkageError("This ZooKeeper build cannot share its election port", e);
    }
  }
}

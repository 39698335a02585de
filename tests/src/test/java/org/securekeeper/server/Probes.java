package org.securekeeper.server;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.core.ConditionFactory;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.RawSession;

/** Ways to look at a replica, and to talk to it below ZooKeeper's client. */
final class Probes {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private Probes() {}

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(25)).ignoreExceptions();
  }

  /** The value of {@code securekeeper_<name>} in {@code mntr}. */
  static long metric(Replica replica, String name) throws IOException {
    return Mntr.read(replica, "securekeeper_" + name);
  }

  static String create(ZooKeeper client, String path, CreateMode mode)
      throws KeeperException, InterruptedException {
    return client.create(path, new byte[] {7}, OPEN_ACL_UNSAFE, mode);
  }

  static Socket plain(Replica replica) throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), replica.port());
  }

  /** A TLS socket on which ZooKeeper has granted a session. */
  static Socket session(Cluster cluster) throws IOException {
    Socket socket = cluster.client().openTls(cluster.replica(1).port());
    assertThat(new RawSession(socket, RawSession.Session.lasting(40_000)).id()).isNotZero();
    return socket;
  }

  /** All that arrives until the server ends the connection, in any way. Fails if it never does. */
  static byte[] untilClosed(Socket socket) throws IOException {
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    socket.setSoTimeout((int) PATIENCE.toMillis() / 2);
    try (socket) {
      socket.getInputStream().transferTo(received);
      return received.toByteArray();
    } catch (SocketTimeoutException e) {
      throw new AssertionError("The server kept the connection open", e);
    } catch (IOException reset) {
      return received.toByteArray();
    }
  }
}

package org.securekeeper.admin.dev;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.securekeeper.admin.dev.FreePorts.LOOPBACK;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.ConfigException;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.common.X509Util;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;

/** Reaches replicas as a stock client does, with the files of one client folder. */
public final class ClientAccess {
  static final String CONFIG = "zk-client.cfg";

  private static final int SOCKET_TIMEOUT_MILLIS = 10_000;
  private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(60);

  private final Path dir;
  private @Nullable SSLContext tls;

  public ClientAccess(Path dir) {
    this.dir = dir;
  }

  /** The folder with {@code ca.pem}, {@code cert.pem}, {@code key.pem} and the client's config. */
  public Path dir() {
    return dir;
  }

  /** The configuration for ZooKeeper's Java client. */
  public Path configFile() {
    return dir.resolve(CONFIG);
  }

  /** A fresh copy, which the caller may change. */
  public ZKClientConfig config() throws IOException {
    try {
      return new ZKClientConfig(configFile());
    } catch (ConfigException e) {
      throw new IOException("Cannot read " + configFile(), e);
    }
  }

  /** Returns ZooKeeper's own client once it has a session. The caller closes it. */
  public ZooKeeperAdmin connect(String connectString) throws IOException, InterruptedException {
    return connect(connectString, config(), SESSION_TIMEOUT, event -> {});
  }

  /** The same, with the caller's configuration, session timeout and default watcher. */
  public static ZooKeeperAdmin connect(
      String connectString, ZKClientConfig config, Duration sessionTimeout, Watcher watcher)
      throws IOException, InterruptedException {
    CountDownLatch connected = new CountDownLatch(1);
    Watcher first =
        event -> {
          if (event.getState() == Watcher.Event.KeeperState.SyncConnected) {
            connected.countDown();
          }
          watcher.process(event);
        };
    ZooKeeperAdmin client =
        new ZooKeeperAdmin(connectString, (int) sessionTimeout.toMillis(), first, config);
    boolean ready = false;
    try {
      ready = connected.await(CONNECT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } finally {
      if (!ready) {
        client.close();
      }
    }
    if (!ready) {
      throw new CommandException(
          "No session from " + connectString + " in " + CONNECT_TIMEOUT.toSeconds() + " s.");
    }
    return client;
  }

  /** A loopback connection whose TLS handshake is done. */
  public SSLSocket openTls(int port) throws IOException {
    Socket socket = openPlain(port);
    try {
      SSLSocket secured =
          (SSLSocket) tls().getSocketFactory().createSocket(socket, LOOPBACK, port, true);
      secured.startHandshake();
      return secured;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  static Socket openPlain(int port) throws IOException {
    Socket socket = new Socket();
    try {
      socket.setSoTimeout(SOCKET_TIMEOUT_MILLIS);
      socket.setTcpNoDelay(true);
      socket.connect(FreePorts.address(port), SOCKET_TIMEOUT_MILLIS);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /** Sends a four-letter word, reads the answer and closes the socket. */
  static String ask(Socket socket, String word) throws IOException {
    try (socket) {
      socket.getOutputStream().write(word.getBytes(UTF_8));
      socket.getOutputStream().flush();
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  /** Presents this client's certificate, and trusts the cluster's servers. */
  public synchronized SSLContext tls() throws IOException {
    if (tls == null) {
      try (X509Util x509 = new ClientX509Util()) {
        ZKClientConfig config = config();
        // Left alone, this context would stop at TLS 1.2, where ZooKeeper's own client does not.
        config.setProperty(x509.getSslProtocolProperty(), "TLSv1.3");
        tls = x509.createSSLContext(config);
      } catch (X509Exception e) {
        throw new CommandException("Cannot use the client files in " + dir + ": " + e, e);
      }
    }
    return tls;
  }
}

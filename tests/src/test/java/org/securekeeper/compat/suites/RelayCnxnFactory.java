package org.securekeeper.compat.suites;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.server.ServerCnxn;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Takes the client port of each server that a foreign test embeds, and relays it to the server
 * under test. The embedded server sees no client: it only decides when the port is open, so that a
 * test's restart still cuts its clients off.
 */
public final class RelayCnxnFactory extends ServerCnxnFactory {
  static final String SERVER_PORT = "securekeeper.test.relayTo";

  private Relay relay;

  @Override
  public void configure(InetSocketAddress address, int maxClients, int backlog, boolean secure)
      throws IOException {
    relay = new Relay(address.getPort(), Integer.getInteger(SERVER_PORT), this::isServing);
  }

  private boolean isServing() {
    ZooKeeperServer embedded = zkServer;
    return embedded != null && embedded.isRunning();
  }

  @Override
  public void startup(ZooKeeperServer embedded, boolean startServer)
      throws IOException, InterruptedException {
    setZooKeeperServer(embedded);
    if (startServer) {
      embedded.startdata();
      embedded.startup();
    }
  }

  @Override
  public void shutdown() {
    try {
      relay.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (zkServer != null) {
      zkServer.shutdown();
    }
  }

  @Override
  public void closeAll(ServerCnxn.DisconnectReason reason) {
    try {
      relay.dropClients();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public int getLocalPort() {
    return relay.port();
  }

  @Override
  public InetSocketAddress getLocalAddress() {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), relay.port());
  }

  @Override
  public Iterable<ServerCnxn> getConnections() {
    return List.of();
  }

  @Override
  public Iterable<Map<String, Object>> getAllConnectionInfo(boolean brief) {
    return List.of();
  }

  @Override
  public int getMaxClientCnxnsPerHost() {
    return 0;
  }

  @Override
  public int getSocketListenBacklog() {
    return -1;
  }

  @Override
  public void setMaxClientCnxnsPerHost(int max) {}

  @Override
  public void reconfigure(InetSocketAddress address) {}

  @Override
  public void resetAllConnectionStats() {}

  @Override
  public void start() {}

  @Override
  public void join() {}
}

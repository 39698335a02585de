package org.securekeeper.proxy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.ZKClientConfig;
import org.securekeeper.base.ExplainedException;

/**
 * What a {@link ProxyServer} is made of. Setters return this object, and refuse a bad value with an
 * {@link ExplainedException}.
 */
public final class ProxyOptions {
  public static final int DEFAULT_MAX_CONNECTIONS = 1000;
  public static final int DEFAULT_MAX_REQUEST = ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT;

  final List<InetSocketAddress> servers;
  InetSocketAddress listen = new InetSocketAddress(InetAddress.getLoopbackAddress(), 2181);
  List<String> users = List.of();
  boolean allowRemote;
  int maxConnections = DEFAULT_MAX_CONNECTIONS;
  int maxRequest = DEFAULT_MAX_REQUEST;

  private ProxyOptions(List<InetSocketAddress> servers) {
    this.servers = servers;
  }

  /**
   * Listens on 127.0.0.1:2181, for the replicas of a connect string such as {@code zk1,zk2:2182}.
   */
  public static ProxyOptions forServers(String connectString) {
    String problem = "'" + connectString + "' is not a list of replicas such as zk1:2181,zk2:2181.";
    ConnectStringParser parsed;
    try {
      parsed = new ConnectStringParser(connectString.strip());
    } catch (IllegalArgumentException e) {
      throw new ExplainedException(problem, e);
    }
    if (parsed.getChrootPath() != null) {
      throw new ExplainedException(
          problem + " A chroot belongs in the application's own connect string.");
    }
    List<InetSocketAddress> servers = parsed.getServerAddresses();
    if (servers.isEmpty()
        || !servers.stream().allMatch(server -> server.getHostString().matches("[^\\s;/]+"))) {
      throw new ExplainedException(problem);
    }
    return new ProxyOptions(List.copyOf(servers));
  }

  /** With port 0, a free one is chosen. */
  public ProxyOptions listen(InetSocketAddress address) {
    if (address.isUnresolved()) {
      throw new ExplainedException(
          "Cannot listen on " + address.getHostString() + ": no such host.");
    }
    listen = address;
    return this;
  }

  /** Users of this machine, by name or number, who may connect besides the proxy's own. */
  public ProxyOptions allowUsers(List<String> names) {
    users = List.copyOf(names);
    return this;
  }

  /**
   * Allows an address other than loopback, and checks no user. The network then sees all data, and
   * whoever reaches the port acts with the proxy's certificate.
   */
  public ProxyOptions insecureAllowRemote() {
    allowRemote = true;
    return this;
  }

  public ProxyOptions maxConnections(int count) {
    maxConnections = within("The limit on connections", count, 1, 100_000);
    return this;
  }

  /** The replicas' {@code jute.maxbuffer}. */
  public ProxyOptions maxRequest(int bytes) {
    maxRequest = within("The limit on a request's bytes", bytes, 1 << 10, 64 << 20);
    return this;
  }

  private static int within(String what, int value, int least, int most) {
    if (value < least || value > most) {
      throw new ExplainedException(what + " must be from " + least + " to " + most + ".");
    }
    return value;
  }
}

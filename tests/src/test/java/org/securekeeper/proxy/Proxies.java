package org.securekeeper.proxy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.HexFormat;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.TestClusters;

/** Proxies in the test's own JVM, and clients of theirs that have no TLS. */
public final class Proxies {
  private Proxies() {}

  static String measurement() {
    return HexFormat.of().formatHex(TestClusters.backend().measurement());
  }

  /** Checks evidence. */
  static EnclaveTls.Builder tls(Cluster cluster) {
    return EnclaveTls.builder(cluster.client().dir())
        .measurements(measurement())
        .insecureAllowSoftware();
  }

  /** On a free port. */
  static ProxyOptions options(String... servers) {
    return ProxyOptions.forServers(String.join(",", servers))
        .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  }

  public static ProxyServer start(Cluster cluster, String... servers) throws IOException {
    return ProxyServer.start(tls(cluster).build(), options(servers));
  }

  static Socket socket(ProxyServer proxy) throws IOException {
    return new Socket(proxy.address().getAddress(), proxy.address().getPort());
  }

  static ZooKeeper connect(String proxy, Watcher watcher) throws IOException, InterruptedException {
    return ClientAccess.connect(proxy, new ZKClientConfig(), Duration.ofSeconds(30), watcher);
  }
}

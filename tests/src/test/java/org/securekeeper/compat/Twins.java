package org.securekeeper.compat;

import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A stock server and a SecureKeeper server that are set up alike, and change only when asked. */
record Twins(Server stock, Server secure) implements AutoCloseable {
  record Server(Cluster cluster, ClientAccess guest) {
    Socket open(boolean asGuest) throws IOException {
      return (asGuest ? guest : cluster.client()).openTls(cluster.replica(1).port());
    }

    /** A client that has done its TLS handshake, and has no session yet. */
    WireClient dial() throws IOException {
      return new WireClient(open(false));
    }

    WireClient connect() throws IOException {
      WireClient client = dial();
      client.connect(RawSession.Session.NEW, true);
      return client;
    }
  }

  private static Twins shared;

  /** For tests that keep to a subtree. They end with the JVM. */
  static synchronized Twins shared() throws IOException, InterruptedException {
    if (shared == null) {
      shared = start(TestClusters.options("twin-stock"), TestClusters.options("twin-secure"));
    }
    return shared;
  }

  static Twins start(ClusterOptions forStock, ClusterOptions forSecure)
      throws IOException, InterruptedException {
    Cluster stock = StockCluster.open(quiet(forStock), StockCluster.Transport.TLS_JDK);
    Cluster secure = LocalCluster.open(quiet(forSecure));
    wrapRootCounter(stock);
    wrapRootCounter(secure);
    stock.replica(1).start();
    secure.startAll();
    stock.startAll();
    return new Twins(
        new Server(stock, stock.newClient("guest")), new Server(secure, secure.newClient("guest")));
  }

  private static ClusterOptions quiet(ClusterOptions options) {
    return options
        .set("forceSync", "no")
        .set("enforceQuota", "true")
        // Pings then wait for no others to share their entry.
        .set("minSessionTimeout", "16")
        .set("maxSessionTimeout", "3600000")
        .jvmFlags("-Dznode.container.checkIntervalMs=" + Integer.MAX_VALUE);
  }

  /** No test has time for 2^31 creates, so the root starts with a counter that has wrapped. */
  private static void wrapRootCounter(Cluster cluster) throws IOException {
    DataTree tree = new DataTree();
    tree.getNode("/").stat.setCversion(-1_000_000);
    File dir = cluster.replica(1).dataDir().toFile();
    FileTxnSnapLog files = new FileTxnSnapLog(dir, dir);
    files.save(tree, new ConcurrentHashMap<>(), false);
    files.close();
  }

  SideBySide sessions() {
    return new SideBySide(stock, secure);
  }

  @Override
  public void close() throws IOException {
    try (Cluster first = stock.cluster) {
      secure.cluster.close();
    }
  }
}

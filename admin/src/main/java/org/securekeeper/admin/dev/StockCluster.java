package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.zookeeper.server.NettyServerCnxnFactory;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;

/**
 * Unmodified ZooKeeper, laid out like a {@link LocalCluster}: the control of tests and benchmarks.
 */
public final class StockCluster extends Cluster {
  /**
   * How clients connect. Netty serves all three, and both kinds of TLS need a client certificate.
   */
  public enum Transport {
    PLAIN,
    TLS_JDK,
    TLS_OPENSSL
  }

  private StockCluster(ClusterOptions options, Transport transport) throws IOException {
    super(options, "stock", transport == Transport.PLAIN, QuorumPeerMain.class);
  }

  /** Writes the cluster's files, and starts nothing. */
  public static StockCluster open(ClusterOptions options, Transport transport)
      throws IOException, InterruptedException {
    StockCluster cluster = new StockCluster(options, transport);
    cluster.orClose(() -> cluster.prepare(transport));
    return cluster;
  }

  /** Returns once all replicas serve. */
  public static StockCluster start(ClusterOptions options, Transport transport)
      throws IOException, InterruptedException {
    StockCluster cluster = open(options, transport);
    cluster.orClose(cluster::startAll);
    return cluster;
  }

  @Override
  void issue(String name, Path out) throws IOException {}

  private void prepare(Transport transport) throws IOException {
    Map<String, String> config = new LinkedHashMap<>();
    config.put("serverCnxnFactory", NettyServerCnxnFactory.class.getName());
    if (transport == Transport.PLAIN) {
      Files.createDirectories(client().dir());
      Files.writeString(
          client().dir().resolve(ClientAccess.CONFIG),
          "zookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty\n");
    } else {
      config.putAll(StockTls.prepare(dir(), client().dir()));
      config.put("ssl.sslProvider", transport == Transport.TLS_JDK ? "JDK" : "OPENSSL");
    }
    for (Replica replica : replicas()) {
      configure(replica, config);
    }
  }
}

package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.zookeeper.server.NettyServerCnxnFactory;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.securekeeper.admin.owner.Authority;
import org.securekeeper.admin.owner.ClientFolder;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.Pem;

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

  private final Authority serverCa = Authority.create("Stock ZooKeeper servers");
  private final Authority clientCa = Authority.create("Stock ZooKeeper clients");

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
  void issue(String name, Path out) throws IOException {
    KeyPair keys = Authority.newKeyPair();
    X509Certificate certificate = clientCa.issueClient(name, keys.getPublic(), inAYear());
    ClientFolder.write(out, serverCa.certificate(), certificate, keys.getPrivate());
  }

  private void prepare(Transport transport) throws IOException {
    Map<String, String> config = new LinkedHashMap<>();
    config.put("serverCnxnFactory", NettyServerCnxnFactory.class.getName());
    if (transport == Transport.PLAIN) {
      Files.createDirectories(client().dir());
      Files.writeString(
          client().dir().resolve(ClientAccess.CONFIG),
          "zookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty\n");
    } else {
      issue(CLIENT_NAME, client().dir());
      config.put("ssl.sslProvider", transport == Transport.TLS_JDK ? "JDK" : "OPENSSL");
      config.put("ssl.keyStore.location", writeServerKey().toString());
      config.put("ssl.keyStore.type", "PEM");
      config.put("ssl.trustStore.location", writeClientCa().toString());
      config.put("ssl.trustStore.type", "PEM");
      config.put("ssl.clientAuth", "need");
      // As with SecureKeeper, a client's certificate names a principal and not a host.
      config.put("ssl.hostnameVerification", "false");
    }
    for (Replica replica : replicas()) {
      configure(replica, config);
    }
  }

  private Path writeServerKey() throws IOException {
    KeyPair keys = Authority.newKeyPair();
    X509Certificate certificate = serverCa.issueServer("stock", keys.getPublic(), HOSTS, inAYear());
    Path file = dir().resolve("server.pem");
    PrivateFiles.write(file, Pem.encode(keys.getPrivate(), certificate));
    return file;
  }

  private Path writeClientCa() throws IOException {
    return Files.writeString(dir().resolve("client-ca.pem"), Pem.encode(clientCa.certificate()));
  }

  private static Instant inAYear() {
    return Instant.now().plus(Duration.ofDays(365));
  }
}

package org.securekeeper.proxy;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.Watcher.Event.KeeperState.Disconnected;
import static org.apache.zookeeper.Watcher.Event.KeeperState.SyncConnected;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;
import org.securekeeper.server.provision.Endpoint;

/** The host of replica 1 keeps new bundles from its enclave. */
@Timeout(180)
class HeldBackBundleTest {
  private static final String SERVICE = "securekeeper.attestationService";
  private static final Duration LIFETIME = Duration.ofSeconds(15);

  private Wiretap wayToOwner;

  @Test
  void theLibraryAndTheProxyLeaveInTimeAndKeepTheirSessions() throws Exception {
    var options = TestClusters.options("held-back").replicas(2).editConfig(this::tapService);
    options.afterCrash(AfterCrash.ASK); // The first replica is cut off from any witness.
    Events direct = new Events();
    Events proxied = new Events();
    try (LocalCluster cluster = LocalCluster.start(options);
        Wiretap service = wayToOwner;
        Wiretap fresh = new Wiretap(cluster.replica(2).port()).refuse();
        ProxyServer proxy = Proxies.start(cluster, cluster.replica(1).address(), fresh.address())) {
      EnclaveTls tls = Proxies.tls(cluster).build();
      String lifetime = LIFETIME.toSeconds() + "s";
      Cli.run("trust", "set", "--certificate-lifetime", lifetime, "--owner", cluster.ownerDir())
          .succeeded();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> certificateEnd(cluster).isBefore(Instant.now().plus(LIFETIME)));
      service.refuse();

      String both = cluster.replica(1).address() + "," + fresh.address();
      try (ZooKeeper library = tls.connect(both, 30_000, direct);
          ZooKeeper plain = Proxies.connect(proxy.connectString(), proxied)) {
        direct.await(SyncConnected);
        proxied.await(SyncConnected);
        library.create("/library", null, OPEN_ACL_UNSAFE, EPHEMERAL);
        plain.create("/plain", null, OPEN_ACL_UNSAFE, EPHEMERAL);
        Instant end = certificateEnd(cluster);
        fresh.admit();

        // This enclave has an honest clock and would hang up itself, but only past the end.
        assertThat(direct.await(Disconnected)).isBefore(end);
        assertThat(proxied.await(Disconnected)).isBefore(end);
        direct.await(SyncConnected);
        proxied.await(SyncConnected);
        assertThat(library.getEphemerals()).containsExactly("/library");
        assertThat(plain.getEphemerals()).containsExactly("/plain");
        assertThat(cluster.replica(2).ask("cons"))
            .contains(Long.toHexString(library.getSessionId()))
            .contains(Long.toHexString(plain.getSessionId()));
      }
    }
  }

  private void tapService(int id, Map<String, String> config) {
    if (id == 1) {
      try {
        wayToOwner = new Wiretap(Endpoint.parse(config.get(SERVICE)).port());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      config.put(SERVICE, wayToOwner.address());
    }
  }

  private static Instant certificateEnd(LocalCluster cluster) throws IOException {
    try (SSLSocket socket = cluster.client().openTls(cluster.replica(1).port())) {
      X509Certificate certificate = (X509Certificate) socket.getSession().getPeerCertificates()[0];
      return certificate.getNotAfter().toInstant();
    }
  }
}

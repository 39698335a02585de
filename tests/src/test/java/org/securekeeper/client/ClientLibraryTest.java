package org.securekeeper.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.util.HexFormat;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.Check;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.Pem;

/** The client library against a real replica, with the files that the owner's tool wrote. */
@Timeout(120)
class ClientLibraryTest {
  private static final int SESSION_MS = 30_000;
  private static final String OTHER_BUILD = "ab".repeat(32);

  private final LocalCluster cluster = TestClusters.shared();
  private final String measurement = HexFormat.of().formatHex(TestClusters.backend().measurement());

  @Test
  void makesZooKeepersOwnClient() throws Exception {
    EnclaveTls tls = builder(OTHER_BUILD, measurement).build();
    try (ZooKeeper zk = tls.connect(cluster.connectString(), SESSION_MS, null)) {
      assertThat(zk).isExactlyInstanceOf(ZooKeeper.class);
      String path = TestClusters.subtree(zk);
      zk.setData(path, "attested".getBytes(UTF_8), -1);
      assertThat(zk.getData(path, false, null)).asString(UTF_8).isEqualTo("attested");
    }
  }

  @Test
  void refusesAWrongMeasurement() throws Exception {
    assertRefused(builder(OTHER_BUILD), Check.MEASUREMENT);
  }

  @Test
  void refusesAWrongOwnerKey(@TempDir Path folder) throws Exception {
    String other =
        Pem.encode(KeyPairGenerator.getInstance("Ed25519").generateKeyPair().getPublic());
    Path file = Files.writeString(folder.resolve("owner.pem"), other);
    assertRefused(builder(measurement).ownerKey(file), Check.OWNER_KEY);
  }

  @Test
  void worksUnderCurator() throws Exception {
    try (CuratorFramework curator = curator(builder(measurement).build(), SESSION_MS)) {
      curator.start();
      String path = TestClusters.subtree(curator.getZookeeperClient().getZooKeeper()) + "/a/b";
      curator.create().creatingParentsIfNeeded().forPath(path, new byte[] {7});
      assertThat(curator.getData().forPath(path)).containsExactly(7);
    }
  }

  @Test
  void aRefusalComesOutOfCuratorsCalls() throws Exception {
    try (CuratorFramework curator = curator(builder(OTHER_BUILD).build(), 1)) {
      curator.start();
      assertThatIOException()
          .isThrownBy(() -> curator.getData().forPath("/"))
          .withMessageContainingAll("measurement check failed", measurement);
    }
  }

  @Test
  void replicasThatAreDownAreNoRefusal() throws Exception {
    EnclaveTls tls = builder(measurement).build();
    // Bound and never accepting, so the port stays this test's own.
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String address = "127.0.0.1:" + silent.getLocalPort();
      assertThatIOException()
          .isThrownBy(() -> tls.connect(address, 200, null))
          .withMessageStartingWith("No session with " + address);
      try (ZooKeeper trying = tls.newZooKeeper(address, 200, null, false)) {
        assertThat(trying.getState().isAlive()).isTrue();
      }
    }
  }

  private void assertRefused(EnclaveTls.Builder builder, Check check) throws IOException {
    EnclaveTls tls = builder.build();
    IOException failure =
        assertThrows(
            IOException.class, () -> tls.connect(cluster.connectString(), SESSION_MS, null));
    assertThat(failure)
        .hasMessageContainingAll(cluster.connectString(), check.label() + " check failed");
    assertThat(((EvidenceRefusedException) failure.getCause()).check()).isEqualTo(check);
  }

  private EnclaveTls.Builder builder(String... measurements) {
    return EnclaveTls.builder(cluster.client().dir())
        .measurements(measurements)
        .insecureAllowSoftware();
  }

  private CuratorFramework curator(EnclaveTls tls, int connectionTimeoutMs) {
    return CuratorFrameworkFactory.builder()
        .connectString(cluster.connectString())
        .connectionTimeoutMs(connectionTimeoutMs)
        .retryPolicy(new RetryOneTime(100))
        .zookeeperFactory(tls::newZooKeeper)
        .build();
  }
}

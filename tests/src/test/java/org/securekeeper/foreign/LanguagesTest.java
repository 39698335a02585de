package org.securekeeper.foreign;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;
import org.securekeeper.proxy.Proxies;
import org.securekeeper.proxy.ProxyServer;

/** The client libraries of Go, C, Node.js and Rust. */
class LanguagesTest extends PaddedCluster {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Node's client has no TLS, and Debian builds the C client without it. */
  @ParameterizedTest
  @CsvSource({"GO, TLS", "GO, PROXY", "C, PROXY", "NODE, PROXY"})
  void getsRightAnswersWithAndWithoutPadding(ForeignClient client, Way way) throws Exception {
    for (boolean padded : new boolean[] {false, true}) {
      run(client, way, newRoot(padded));
    }
  }

  /** The writes before the signal reach it as fillers. */
  @ParameterizedTest
  @CsvSource({"GO, TLS", "C, PROXY", "NODE, PROXY"})
  void getsRightAnswersUnderCover(ForeignClient client, Way way) throws Exception {
    run(client, way, zk.create("/padded/covered/" + client, null, OPEN_ACL_UNSAFE, PERSISTENT));
  }

  @Test
  void goIsServedIfItOffersOnlyTheHybridKeyExchange() throws Exception {
    Toolchain.require("Go (Debian: golang-go)", "go", "version");
    assumeTrue(
        Child.run("go", "doc", "crypto/tls.X25519MLKEM768").out().contains("X25519MLKEM768"),
        "This test needs Go 1.24 or later");
    run(ForeignClient.GO, Way.TLS, newRoot(false), "only-hybrid");
  }

  private static void run(ForeignClient client, Way way, String root, String... more)
      throws Exception {
    zk.create(root + "/signal", null, OPEN_ACL_UNSAFE, PERSISTENT);
    List<Object> words = new ArrayList<>(List.of(hosts(way), root));
    if (way == Way.TLS) {
      words.add(cluster.client().dir());
    }
    words.addAll(List.of(more));
    try (Child program = client.start(words.toArray())) {
      program.awaitOutput("watching");
      for (int i = 0; i < 40; i++) {
        zk.setData(root + "/n0", new byte[0], -1);
      }
      signal(zk, root, program);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"GO", "C", "NODE"})
  void keepsItsSessionEphemeralAndWatchWhenItsReplicaIsKilled(ForeignClient client)
      throws Exception {
    LocalCluster ensemble = TestClusters.sharedEnsemble();
    Replica leader = ensemble.leader().orElseThrow();
    Replica doomed = ensemble.replica(leader.id() % 3 + 1);
    try (Wiretap spare = new Wiretap(leader.port()).refuse();
        ProxyServer proxy = Proxies.start(ensemble, doomed.address(), spare.address());
        ZooKeeper other = ensemble.connect(leader)) {
      String root = TestClusters.subtree(other);
      other.create(root + "/signal", null, OPEN_ACL_UNSAFE, PERSISTENT);
      try (Child program = client.start(proxy.connectString(), root)) {
        program.awaitOutput("watching");
        spare.admit();
        doomed.kill();
        signal(other, root, program);
      }
      assertThat(spare.calls()).isPositive();
    }
  }

  /** It takes minutes to compile. */
  @Test
  @Tag("third-party")
  @Timeout(1500)
  void soDoesRust() throws Exception {
    getsRightAnswersWithAndWithoutPadding(ForeignClient.RUST, Way.TLS);
    getsRightAnswersWithAndWithoutPadding(ForeignClient.RUST, Way.PROXY);
    keepsItsSessionEphemeralAndWatchWhenItsReplicaIsKilled(ForeignClient.RUST);
  }

  private static void signal(ZooKeeper zk, String root, Child program) throws Exception {
    zk.sync(root);
    assertThat(zk.getData(root + "/n1000", false, null)).hasSize(1000).containsOnly('x');
    assertThat(zk.exists(root + "/alive", false).getEphemeralOwner()).isNotZero();
    zk.setData(root + "/signal", new byte[1], -1);
    program.await(PATIENCE).succeeded();
  }
}

package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/**
 * After each kill of the leader, another one serves, has every acknowledged node, and numbers on.
 * The time to the next create is printed beside stock's, and not judged: a busy machine decides it.
 */
@Tag("long")
class FailoverTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Test
  void serviceComesBackAfterEveryKillOfTheLeader() throws Exception {
    List<Long> ours = new ArrayList<>();
    List<Long> stocks = new ArrayList<>();
    try (Cluster secure = LocalCluster.start(options("failover"));
        Cluster stock =
            StockCluster.start(options("failover-stock"), StockCluster.Transport.TLS_JDK)) {
      // In turns, so that both meet the same load on the machine.
      for (int kill = 0; kill < Integer.getInteger("failover.kills", 20); kill++) {
        ours.add(outageMillis(secure));
        stocks.add(outageMillis(stock));
      }
    }
    System.out.printf("SecureKeeper: median %.0f ms of %s%n", median(ours), ours);
    System.out.printf("Stock:        median %.0f ms of %s%n", median(stocks), stocks);
    System.out.printf("Ratio:        %.2f%n", median(ours) / median(stocks));
  }

  private static ClusterOptions options(String name) {
    return TestClusters.forLongRun(name).replicas(3);
  }

  private static long outageMillis(Cluster cluster) throws Exception {
    // Stock's first TLS handshakes in a new JVM are slow, and that is no part of a failover.
    List<String> before = new ArrayList<>();
    for (Replica replica : cluster.replicas()) {
      for (int warmUp = 0; warmUp < 10; warmUp++) {
        before.add(create(cluster, replica));
      }
    }
    Replica leader = cluster.leader().orElseThrow();
    Replica survivor = cluster.replica(leader.id() % 3 + 1);
    long start = System.nanoTime();
    leader.kill();
    // Asked in a tight loop: ZooKeeper's client would add a random pause of up to a second.
    String after =
        await()
            .atMost(PATIENCE)
            .pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(10))
            .ignoreExceptionsMatching(FailoverTest::isHangUp)
            .until(() -> create(cluster, survivor), Objects::nonNull);
    long outage = Duration.ofNanos(System.nanoTime() - start).toMillis();

    assertThat(cluster.leader()).get().isNotEqualTo(leader);
    assertThat(before).allSatisfy(earlier -> assertThat(after).isGreaterThan(earlier));
    try (RawSession session = new RawSession(cluster.client().openTls(survivor.port()))) {
      for (String path : before) {
        assertThat(session.read(path)).hasSize(100);
      }
    }
    cluster.startAll();
    assertThat(leader.mode()).contains("follower");
    return outage;
  }

  private static String create(Cluster cluster, Replica replica) throws IOException {
    int flags = CreateMode.PERSISTENT_SEQUENTIAL.toFlag();
    try (Socket socket = cluster.client().openTls(replica.port())) {
      RawSession session = new RawSession(socket);
      session.request(
          ZooDefs.OpCode.create,
          new CreateRequest("/n-", new byte[100], ZooDefs.Ids.OPEN_ACL_UNSAFE, flags));
      CreateResponse created = new CreateResponse();
      assertThat(session.reply(created)).as("the create's error code").isZero();
      return created.getPath();
    }
  }

  /** A replica with no leader closes connections. Any other failure is not the election's. */
  private static boolean isHangUp(Throwable failure) {
    return failure instanceof EOFException
        || (failure instanceof SocketException && !(failure instanceof ConnectException))
        || (failure instanceof SSLException
            && failure.getCause() != null
            && isHangUp(failure.getCause()))
        || String.valueOf(failure.getMessage()).contains("terminated the handshake");
  }

  private static double median(List<Long> values) {
    List<Long> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2.0;
  }
}

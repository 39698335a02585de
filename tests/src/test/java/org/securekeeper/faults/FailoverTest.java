package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.proto.CreateRequest;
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
 * Measures the time from a leader's kill to the next acknowledged sequential create, beside stock
 * over TLS. It prints the ratio and does not judge it, since a busy machine would decide that.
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
    return ClusterOptions.in(TestClusters.newFolder(name))
        .backend(TestClusters.backend())
        .replicas(3);
  }

  private static long outageMillis(Cluster cluster) throws Exception {
    // Stock's first TLS handshakes in a new JVM are slow, and that is no part of a failover.
    for (Replica replica : cluster.replicas()) {
      assertThat(IntStream.range(0, 10)).allMatch(warmUp -> creates(cluster, replica));
    }
    Replica leader = cluster.leader().orElseThrow();
    Replica survivor = cluster.replica(leader.id() % 3 + 1);
    long start = System.nanoTime();
    leader.kill();
    // Asked in a tight loop: ZooKeeper's client would add a random pause of up to a second.
    while (!creates(cluster, survivor)) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
      Thread.sleep(10);
    }
    long outage = Duration.ofNanos(System.nanoTime() - start).toMillis();
    cluster.startAll();
    return outage;
  }

  private static boolean creates(Cluster cluster, Replica replica) {
    CreateRequest create =
        new CreateRequest(
            "/n-",
            new byte[100],
            ZooDefs.Ids.OPEN_ACL_UNSAFE,
            CreateMode.PERSISTENT_SEQUENTIAL.toFlag());
    try (Socket socket = cluster.client().openTls(replica.port())) {
      return new RawSession(socket).call(ZooDefs.OpCode.create, create) == 0;
    } catch (IOException notServing) {
      return false;
    }
  }

  private static double median(List<Long> values) {
    List<Long> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2.0;
  }
}

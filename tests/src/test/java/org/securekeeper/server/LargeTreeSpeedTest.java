package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetChildrenRequest;
import org.apache.zookeeper.proto.SetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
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
 * What a tree of 400,000 nodes costs three replicas, beside stock's. The figures are printed, and
 * judged by the reader.
 */
@Tag("long")
class LargeTreeSpeedTest {
  private static final int PARENTS = 4;
  private static final int CHILDREN = 100_000;
  private static final int LISTINGS = 20;
  private static final int TURNS = 3;

  private static Cluster ours;
  private static Cluster stock;

  @BeforeAll
  static void start() throws Exception {
    ours = fill(LocalCluster.start(options("large-tree")));
    stock = fill(StockCluster.start(options("large-stock"), StockCluster.Transport.TLS_OPENSSL));
  }

  @AfterAll
  static void stop() throws Exception {
    ours.close();
    stock.close();
  }

  private static ClusterOptions options(String name) {
    return TestClusters.forLongRun(name).replicas(3).jvmFlags("-Xms1g", "-Xmx1g");
  }

  private static Cluster fill(Cluster cluster) throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      client.create("/service", null, OPEN_ACL_UNSAFE, PERSISTENT);
      for (int parent = 0; parent < PARENTS; parent++) {
        String path = client.create("/service/dir-" + parent, null, OPEN_ACL_UNSAFE, PERSISTENT);
        for (int first = 0; first < CHILDREN; first += 1_000) {
          client.multi(
              IntStream.range(first, first + 1_000)
                  .mapToObj(
                      i -> Op.create(path + "/" + i, new byte[100], OPEN_ACL_UNSAFE, PERSISTENT))
                  .toList());
        }
      }
    }
    return cluster;
  }

  @Test
  void aListingOfAHundredThousandChildren() throws Exception {
    compare("server CPU for a listing", cluster -> cpuMillisToList(follower(cluster, 0), cluster));
    compare(
        "the worst write beside listings",
        cluster -> {
          Replica replica = follower(cluster, 0);
          return worstWriteMillis(cluster, replica, () -> cpuMillisToList(replica, cluster));
        });
  }

  @Test
  void aReplicaThatRejoinsAfterACrash() throws Exception {
    compare(
        "the worst write while a replica rejoins",
        cluster -> {
          Replica staying = follower(cluster, 0);
          Replica leaving = follower(cluster, 1);
          leaving.kill();
          return worstWriteMillis(
              cluster,
              staying,
              () -> {
                leaving.start();
                leaving.awaitServing();
                return null;
              });
        });
  }

  private interface Measure {
    double millis(Cluster cluster) throws Exception;
  }

  /** In turns, of which the first only warms up. */
  private static void compare(String what, Measure measure) throws Exception {
    List<Double> own = new ArrayList<>();
    List<Double> stocks = new ArrayList<>();
    for (int turn = 0; turn <= TURNS; turn++) {
      own.add(measure.millis(ours));
      stocks.add(measure.millis(stock));
    }
    double ratio = median(own) / median(stocks);
    System.out.printf(
        Locale.ROOT, "%s: %.1f times stock's (ms: %s and %s)%n", what, ratio, own, stocks);
  }

  private static double median(List<Double> turns) {
    return turns.stream().skip(1).sorted().toList().get(TURNS / 2);
  }

  private static Replica follower(Cluster cluster, int index) {
    Replica leader = cluster.leader().orElseThrow();
    return cluster.replicas().stream().filter(it -> it != leader).toList().get(index);
  }

  private static double cpuMillisToList(Replica replica, Cluster cluster) throws Exception {
    try (RawSession session = new RawSession(cluster.client().openTls(replica.port()))) {
      Duration before = cpuTime(replica);
      for (int i = 0; i < LISTINGS; i++) {
        var request = new GetChildrenRequest("/service/dir-" + i % PARENTS, false);
        session.request(OpCode.getChildren, request);
        assertThat(ByteBuffer.wrap(session.readFrame()).getInt(16)).isEqualTo(CHILDREN);
      }
      return cpuTime(replica).minus(before).toMillis() / (double) LISTINGS;
    }
  }

  private static Duration cpuTime(Replica replica) {
    return ProcessHandle.of(replica.pid()).orElseThrow().info().totalCpuDuration().orElseThrow();
  }

  private static double worstWriteMillis(Cluster cluster, Replica through, Callable<?> meanwhile)
      throws Exception {
    try (RawSession session = new RawSession(cluster.client().openTls(through.port()))) {
      FutureTask<?> other = new FutureTask<>(meanwhile);
      new Thread(other).start();
      long worst = 0;
      while (!other.isDone()) {
        long start = System.nanoTime();
        assertThat(session.call(OpCode.setData, new SetDataRequest("/service", null, -1))).isZero();
        worst = Math.max(worst, System.nanoTime() - start);
      }
      other.get();
      return Duration.ofNanos(worst).toMillis();
    }
  }
}

package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.TestClusters;

/** A read goes round the prep thread of a leader or standalone server only where none can tell. */
class RequestOrderTest {
  private static final int REQUESTS = 1000;

  static Stream<LocalCluster> clusters() {
    return Stream.of(TestClusters.shared(), TestClusters.sharedEnsemble());
  }

  @ParameterizedTest(autoCloseArguments = false)
  @MethodSource("clusters")
  void eachPipelinedReadSeesTheWriteJustBeforeIt(LocalCluster cluster) throws Exception {
    try (ZooKeeper client = cluster.connect(preparing(cluster))) {
      String path = TestClusters.subtree(client);
      BlockingQueue<Integer> versions = new LinkedBlockingQueue<>();
      for (int i = 0; i < REQUESTS; i++) {
        client.setData(path, new byte[1], -1, (code, p, context, stat) -> {}, null);
        client.exists(
            path,
            false,
            (code, p, context, stat) -> versions.add(code == 0 ? stat.getVersion() : code),
            null);
      }
      for (int version = 1; version <= REQUESTS; version++) {
        assertThat(versions.poll(60, SECONDS)).isEqualTo(version);
      }
    }
  }

  @ParameterizedTest(autoCloseArguments = false)
  @MethodSource("clusters")
  void readsWithNothingAheadAreNotQueued(LocalCluster cluster) throws Exception {
    Replica replica = preparing(cluster);
    try (ZooKeeper client = cluster.connect(replica)) {
      String path = TestClusters.subtree(client);
      long before = queued(replica);
      for (int i = 0; i < REQUESTS; i++) {
        client.getData(path, false, null);
      }
      // Pings, and the reads that meet them, still are.
      assertThat(queued(replica) - before).isLessThan(REQUESTS / 2);
    }
  }

  private static long queued(Replica replica) throws IOException {
    return Mntr.read(replica, "cnt_request_throttle_queue_time_ms")
        + Mntr.read(replica, "prep_processor_request_queued");
  }

  private static Replica preparing(LocalCluster cluster) {
    return cluster.replicas().size() == 1 ? cluster.replica(1) : cluster.leader().orElseThrow();
  }
}

package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.AddWatchRequest;
import org.apache.zookeeper.proto.ExistsRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A read goes round ZooKeeper's threads only where none can tell. */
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

  /** A setACL always waits for the leader's thread, which also serves the followers' clients. */
  @Test
  void sessionsOnFollowersLetNoReadOvertakeAWriteOnTheLeader() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    for (Replica replica : cluster.replicas()) {
      cluster.connect(replica).close();
    }
    try (ZooKeeper client = cluster.connect(preparing(cluster))) {
      String path = TestClusters.subtree(client);
      for (int version = 1; version <= REQUESTS / 4; version++) {
        client.setACL(path, Ids.OPEN_ACL_UNSAFE, -1, (code, p, context, stat) -> {}, null);
        assertThat(client.exists(path, false).getAversion()).isEqualTo(version);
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

  /** A watcher that saw a new value before its event would miss or repeat a change. */
  @ParameterizedTest(autoCloseArguments = false)
  @MethodSource("clusters")
  void aReadBesideWritesSeesNoHalfOfAMultiAndNoChangeBeforeItsEvent(LocalCluster cluster)
      throws Exception {
    for (Replica replica : cluster.replicas()) {
      try (ZooKeeper writer = cluster.connect(replica);
          RawSession reader = new RawSession(cluster.client().openTls(replica.port()))) {
        String path = TestClusters.subtree(writer);
        reader.call(OpCode.addWatch, new AddWatchRequest(path, AddWatchMode.PERSISTENT.getMode()));
        List<Op> twenty = Collections.nCopies(20, Op.setData(path, new byte[1], -1));
        for (int i = 0; i < REQUESTS / 4; i++) {
          writer.multi(twenty, (code, p, context, results) -> {}, null);
        }
        for (int events = 0; events < REQUESTS / 4 * 20; ) {
          reader.request(OpCode.exists, new ExistsRequest(path, false));
          ByteBuffer frame = ByteBuffer.wrap(reader.readFrame());
          while (frame.getInt(0) == -1) {
            frame = ByteBuffer.wrap(reader.readFrame());
            events++;
          }
          int version = frame.getInt(16 + 32);
          assertThat(version).isEqualTo(events);
          assertThat(version % 20).isZero();
        }
      }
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

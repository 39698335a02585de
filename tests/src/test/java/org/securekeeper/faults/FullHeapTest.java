package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.CreateRequest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A server whose tree outgrows its heap resigns as it ends, and so needs no recovery. */
@Tag("long")
class FullHeapTest {
  private static final byte[] VALUE = new byte[100_000];

  private final AtomicInteger sent = new AtomicInteger();
  private volatile String acknowledged = "/none";

  @Test
  void aServerComesBackWithALargerHeapAndNoPerson() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.open(TestClusters.options("full-heap").afterCrash(AfterCrash.ASK))) {
      Replica replica = cluster.replica(1);
      ProcessBuilder small = Cli.command("server", replica.config());
      small.command().addAll(1, List.of("-Xmx48m", "-XX:MaxDirectMemorySize=256m"));
      try (Child server = Child.start(small)) {
        await()
            .atMost(Duration.ofMinutes(2))
            .ignoreExceptions()
            .until(() -> !server.process().isAlive() || fill(cluster, replica));
        assertThat(server.await(Duration.ZERO).exit()).isEqualTo(1);
      }
      cluster.startAll();
      try (ZooKeeper client = cluster.connect()) {
        assertThat(client.getData(acknowledged, false, null)).isEqualTo(VALUE);
      }
    }
  }

  /** Writes until the connection ends. */
  private boolean fill(LocalCluster cluster, Replica replica) throws IOException {
    try (RawSession session = new RawSession(cluster.client().openTls(replica.port()))) {
      while (true) {
        String path = "/" + sent.incrementAndGet();
        int flags = CreateMode.PERSISTENT.toFlag();
        if (session.call(OpCode.create, new CreateRequest(path, VALUE, Ids.OPEN_ACL_UNSAFE, flags))
            != 0) {
          return false;
        }
        acknowledged = path;
      }
    }
  }
}

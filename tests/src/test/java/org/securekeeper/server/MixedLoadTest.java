package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.metric;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetDataRequest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** Five heavy clients at once, in one enclave and a heap of 1 GB, beside a quiet one. */
@Tag("long")
class MixedLoadTest {
  private static final int MEGABYTE = 1_000_000;

  private final CountDownLatch unfinished = new CountDownLatch(5);
  private LocalCluster cluster;
  private Replica replica;

  private interface Load {
    void run() throws Exception;
  }

  @Test
  void aQuietClientsCallsAreAllAnswered() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (LocalCluster started =
        LocalCluster.start(
            TestClusters.options("mixed-load")
                .jvmFlags("-Xmx1g")
                .set("maxSessionTimeout", "300000")
                .set("securekeeper.clientsPerEnclave", "4096")
                .set("securekeeper.maxEnclaves", "1"))) {
      cluster = started;
      replica = cluster.replica(1);
      ClientAccess owner = cluster.newClient("owner");
      ClientAccess reader = cluster.newClient("reader");
      ClientAccess hoarder = cluster.newClient("hoarder");
      applyLargePolicy();
      try (ZooKeeper quiet = cluster.connect();
          RawSession full = open(owner)) {
        Nodes.create(quiet, "/large", "x".repeat(MEGABYTE));
        String parent = EphemeralLimitTest.fill(full, "/full");
        List<Future<Void>> loads = new ArrayList<>();
        for (Load load :
            List.<Load>of(
                () ->
                    EphemeralLimitTest.refusalMillis(
                        full, EphemeralLimitTest.oneMore(parent), Code.QUOTAEXCEEDED),
                () -> readLarge(reader),
                () -> multiRead(reader),
                () -> connectOften(reader),
                () -> hoard(hoarder))) {
          loads.add(threads.submit(untilAllHaveRun(load)));
        }
        callQuietly(quiet);
        for (Future<Void> load : loads) {
          load.get(2, MINUTES);
        }
      }
      eventually().until(() -> Files.readString(replica.log()).contains("holds the most"));
      assertThat(metric(replica, "enclave_deaths")).isZero();
      assertThat(metric(replica, "dropped_connections")).isZero();
      assertThat(Files.readString(replica.log())).doesNotContain("OutOfMemoryError");
    } finally {
      threads.shutdownNow();
    }
  }

  /** A lost connection would fail one of these calls. Their times are printed and not judged. */
  private void callQuietly(ZooKeeper quiet) throws Exception {
    List<Long> millis = new ArrayList<>();
    do {
      long start = System.nanoTime();
      String path = Nodes.create(quiet, "/quiet-", "here", CreateMode.EPHEMERAL_SEQUENTIAL);
      assertThat(quiet.getData(path, false, null)).asString().isEqualTo("here");
      quiet.delete(path, -1);
      millis.add((System.nanoTime() - start) / 1_000_000);
    } while (!unfinished.await(20, MILLISECONDS));
    Collections.sort(millis);
    System.out.printf(
        "%d rounds of three quiet calls: median %d ms, slowest %d ms%n",
        millis.size(), millis.get(millis.size() / 2), millis.get(millis.size() - 1));
  }

  /** The quick loads repeat, so that all five overlap. */
  private Callable<Void> untilAllHaveRun(Load load) {
    return () -> {
      try {
        load.run();
      } finally {
        unfinished.countDown();
      }
      while (!unfinished.await(1_000, MILLISECONDS)) {
        load.run();
      }
      return null;
    };
  }

  private void applyLargePolicy() throws IOException {
    StringBuilder policy = new StringBuilder("clients:\n");
    for (String name : List.of("dev", "owner", "reader", "hoarder")) {
      policy.append("  %s: {write: /}\n".formatted(name));
    }
    policy.append("  many:\n    read:\n");
    for (int i = 0; i < 49_000; i++) {
      policy.append("      - /apps/app-").append(i).append('\n');
    }
    Path file = Files.writeString(cluster.dir().resolve("policy.yaml"), policy);
    cluster.newClient("many");
    Cli.run("policy", "apply", file, "--owner", cluster.ownerDir()).succeeded();
  }

  private void readLarge(ClientAccess client) throws IOException {
    try (RawSession session = open(client)) {
      new Pipeline(session)
          .add(500, OpCode.getData, new GetDataRequest("/large", false))
          .send()
          .expect(500, Code.OK, MEGABYTE);
    }
  }

  private void multiRead(ClientAccess client) throws IOException {
    try (RawSession session = open(client)) {
      var reads = new MultiOperationRecord(Collections.nCopies(900, Op.getData("/large")));
      assertThat(session.call(OpCode.multiRead, reads)).isEqualTo(Code.BADARGUMENTS.intValue());
    }
  }

  private void connectOften(ClientAccess client) throws IOException {
    for (int i = 0; i < 50; i++) {
      try (RawSession session = open(client)) {
        assertThat(session.read("/zookeeper")).isEmpty();
      }
    }
  }

  /** Sends all but the end of a large request on each connection, past the enclave's budget. */
  private void hoard(ClientAccess client) throws IOException {
    List<RawSession> sessions = new ArrayList<>();
    try {
      while (sessions.size() < 130) {
        sessions.add(open(client));
        try {
          sessions
              .get(sessions.size() - 1)
              .write(ByteBuffer.allocate(MEGABYTE).putInt(MEGABYTE).array());
        } catch (IOException ended) {
          // The enclave may end it at any time.
        }
      }
    } finally {
      for (RawSession session : sessions) {
        session.close();
      }
    }
  }

  private RawSession open(ClientAccess client) throws IOException {
    var socket = client.openTls(replica.port());
    socket.setSoTimeout(120_000);
    return new RawSession(socket, RawSession.Session.NEW);
  }
}

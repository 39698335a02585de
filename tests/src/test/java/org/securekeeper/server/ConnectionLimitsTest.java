package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.metric;
import static org.securekeeper.server.Probes.untilClosed;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.SSLException;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.RequestHeader;
import org.apache.zookeeper.proto.SetWatches;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** Clients that misbehave, beside one that must not notice. */
class ConnectionLimitsTest {
  private static final int ENCLAVES = 4;

  private static LocalCluster cluster;
  private static Replica replica;
  private static ZooKeeper bystander;
  private static final BlockingQueue<Object> bystanderEvents = new LinkedBlockingQueue<>();

  @BeforeAll
  static void start() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("limits")
                .jvmFlags("-Xmx128m")
                .set("globalOutstandingLimit", "50")
                .set("securekeeper.maxEnclaves", String.valueOf(ENCLAVES))
                .set("securekeeper.handshakeTimeoutMs", "3000"));
    replica = cluster.replica(1);
    bystander = cluster.connect();
    Probes.create(bystander, "/small", CreateMode.PERSISTENT);
    Probes.create(bystander, "/large", CreateMode.PERSISTENT);
    bystander.setData("/large", new byte[1_000_000], -1);
    bystander.register(bystanderEvents::add);
  }

  @AfterEach
  void theBystanderNoticedNothing() throws Exception {
    assertThat(bystander.getData("/small", false, null)).containsExactly(7);
    assertThat(bystanderEvents).isEmpty();
    eventually().until(() -> metric(replica, "enclaves_in_use") == 1);
  }

  @AfterAll
  static void stop() throws Exception {
    bystander.close();
    cluster.close();
  }

  @Test
  void aPlainClientGetsNoSession() throws Exception {
    Socket socket = Probes.plain(replica);
    socket.getOutputStream().write(RawSession.connectRequest());
    assertThat(untilClosed(socket)).isEmpty();
    assertThat(Files.readString(replica.log())).contains("it does not speak TLS");
  }

  @Test
  void wordsAreAnsweredInPlainAndInsideTlsAndShowNoName() throws Exception {
    Probes.create(bystander, "/visible-name", CreateMode.EPHEMERAL);
    assertThat(replica.askInTls("srvr")).contains("Mode: standalone");
    assertThat(replica.ask("dump")).contains("\t/A").doesNotContain("visible-name");
    assertThat(metric(replica, "isolated")).isEqualTo(TestClusters.backend().isolates() ? 1 : 0);
    assertThat(metric(replica, "backend_" + TestClusters.backend().label().replace('-', '_')))
        .isEqualTo(1);
    assertThat(metric(replica, "certificate_seconds_left")).isPositive();
  }

  @Test
  void clientsThatStallBeforeASessionAreDropped() throws Exception {
    Socket silent = Probes.plain(replica);
    Socket midHandshake = Probes.plain(replica);
    midHandshake.getOutputStream().write(new byte[] {0x16, 3, 3, 1});
    Socket afterHandshake = cluster.client().openTls(replica.port());
    for (Socket stalled : List.of(silent, midHandshake, afterHandshake)) {
      int port = stalled.getLocalPort();
      assertThat(untilClosed(stalled)).isEmpty();
      assertThat(Files.readString(replica.log()))
          .contains(":" + port + ": no session within securekeeper.handshakeTimeoutMs");
    }
  }

  @Test
  void aTwoGigabyteFrameEndsTheConnection() throws Exception {
    Socket socket = Probes.session(cluster);
    socket.getOutputStream().write(new byte[] {0x7f, -1, -1, -1});
    assertThat(untilClosed(socket)).isEmpty();
    assertThat(Files.readString(replica.log())).contains("a request is longer than jute.maxbuffer");
  }

  @Test
  void aClientThatAsksForAGigabyteAndReadsNothingIsHeldBackUntilItsSessionEnds() throws Exception {
    long made = Mntr.read(replica, "response_bytes");
    long expired = Mntr.read(replica, "stale_sessions_expired");
    try (Socket socket = cluster.client().openTls(replica.port())) {
      new RawSession(socket, RawSession.Session.lasting(4_000)).write(reads("/large", 1000));
      eventually().until(() -> Mntr.read(replica, "stale_sessions_expired") > expired);
      // Most of this lies in the kernel's socket buffers.
      assertThat(Mntr.read(replica, "response_bytes") - made).isBetween(1L << 20, 50L << 20);
    }
  }

  @Test
  void aClientThatReadsNoneOfItsEventsIsDropped() throws Exception {
    long dropped = metric(replica, "dropped_connections");
    // Each watch on a node that is gone fires at once.
    SetWatches stale = new SetWatches(0, Collections.nCopies(170_000, "/g"), List.of(), List.of());
    try (Socket socket = Probes.session(cluster)) {
      byte[] request = RawSession.frame(new RequestHeader(1, OpCode.setWatches), stale);
      socket.getOutputStream().write(request);
      socket.getOutputStream().write(request);
      eventually().until(() -> metric(replica, "dropped_connections") > dropped);
    }
    assertThat(Files.readString(replica.log())).contains("asks for more than it reads");
  }

  @Test
  void aClientThatReadsLateGetsEveryReplyInOrder() throws Exception {
    long replies = metric(replica, "replies");
    try (Socket socket = Probes.session(cluster)) {
      socket.getOutputStream().write(reads("/large", 40));
      eventually().until(() -> metric(replica, "replies") > replies + 1);
      assertThat(bystander.getData("/small", false, null)).containsExactly(7);
      DataInputStream in = new DataInputStream(socket.getInputStream());
      for (int xid = 1; xid <= 40; xid++) {
        int length = in.readInt();
        assertThat(in.readInt()).isEqualTo(xid);
        in.skipNBytes(length - 4L);
      }
    }
  }

  @Test
  void aFloodIsSlowedByBothThrottlesAndAnsweredInBatches() throws Exception {
    long replies = metric(replica, "replies");
    long batches = metric(replica, "reply_batches");
    BlockingQueue<Integer> codes = new LinkedBlockingQueue<>();
    try (ZooKeeper flood = cluster.connect()) {
      for (int i = 0; i < 20_000; i++) {
        flood.getData("/small", false, (code, path, context, data, stat) -> codes.add(code), null);
      }
      for (int i = 0; i < 20_000; i++) {
        assertThat(codes.poll(60, SECONDS)).isZero();
      }
    }
    assertThat(metric(replica, "reply_batches") - batches)
        .isLessThan(metric(replica, "replies") - replies);
  }

  @Test
  void atTheLimitNewClientsAreRefusedUntilOneLeaves() throws Exception {
    List<Socket> others = new ArrayList<>();
    for (int i = 1; i < ENCLAVES; i++) {
      others.add(Probes.session(cluster));
    }
    long refused = metric(replica, "refused_connections");
    // The hang-up meets the client's hello, so it is an end of stream or a reset.
    assertThatThrownBy(() -> Probes.session(cluster))
        .isInstanceOfAny(SSLException.class, SocketException.class)
        .hasMessageFindingMatch("terminated the handshake|Connection reset|Broken pipe");
    assertThat(metric(replica, "refused_connections")).isEqualTo(refused + 1);
    assertThat(Files.readString(replica.log())).contains("all enclaves are in use");
    others.remove(0).close();
    eventually().until(() -> others.add(Probes.session(cluster)));
    assertThat(metric(replica, "enclaves")).isEqualTo(ENCLAVES);
    for (Socket other : others) {
      other.close();
    }
  }

  private static byte[] reads(String path, int count) throws IOException {
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (int xid = 1; xid <= count; xid++) {
      frames.writeBytes(
          RawSession.frame(
              new RequestHeader(xid, OpCode.getData), new GetDataRequest(path, false)));
    }
    return frames.toByteArray();
  }
}

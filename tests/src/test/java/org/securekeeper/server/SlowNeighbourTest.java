package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetAllChildrenNumberRequest;
import org.apache.zookeeper.proto.RequestHeader;
import org.apache.zookeeper.proto.SetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** One client's slow requests leave a standalone server the time to hear other clients' pings. */
@Tag("long")
class SlowNeighbourTest {
  private static LocalCluster cluster;

  @BeforeAll
  static void start() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("slow-neighbour").set("tickTime", "500").jvmFlags("-Xmx512m"));
    try (ZooKeeper client = cluster.connect()) {
      client.create("/big", null, OPEN_ACL_UNSAFE, PERSISTENT);
      for (int first = 0; first < 100_000; first += 5_000) {
        client.multi(
            IntStream.range(first, first + 5_000)
                .mapToObj(i -> Op.create("/big/" + i, null, OPEN_ACL_UNSAFE, PERSISTENT))
                .toList());
      }
    }
  }

  @AfterAll
  static void stop() throws Exception {
    cluster.close();
  }

  @Test
  void whileTheyFollowAWriteThroughTheLog() throws Exception {
    // The first few keep the log's thread busy, so that it finds all the others together.
    var count = new GetAllChildrenNumberRequest("/big");
    Pipeline slow =
        new Pipeline(session(RawSession.Session.NEW))
            .add(10, OpCode.getAllChildrenNumber, count)
            .add(1, OpCode.setData, new SetDataRequest("/big", null, -1))
            .add(600, OpCode.getAllChildrenNumber, count);
    idleSessionsOutlive(slow, 611, Code.OK);
  }

  @Test
  void whileTheyAreReadsThatTheEventLoopCouldAnswer() throws Exception {
    var tooLarge = new MultiOperationRecord(Collections.nCopies(2, Op.getChildren("/big")));
    Pipeline slow =
        new Pipeline(session(RawSession.Session.NEW)).add(900, OpCode.multiRead, tooLarge);
    idleSessionsOutlive(slow, 900, Code.BADARGUMENTS);
  }

  private static void idleSessionsOutlive(Pipeline slow, int replies, Code result)
      throws Exception {
    List<RawSession> idle = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      idle.add(session(RawSession.Session.lasting(2_000)));
    }
    CountDownLatch done = new CountDownLatch(1);
    FutureTask<Void> pinging =
        new FutureTask<>(
            () -> {
              do {
                for (RawSession session : idle) {
                  session.write(
                      RawSession.frame(new RequestHeader(ClientCnxn.PING_XID, OpCode.ping)));
                }
              } while (!done.await(300, MILLISECONDS));
              return null;
            });
    new Thread(pinging).start();
    try {
      slow.send().expect(replies, result, 0);
    } finally {
      done.countDown();
    }
    pinging.get();
    for (RawSession session : idle) {
      session.request(OpCode.setData, new SetDataRequest("/big", null, -1));
      ByteBuffer reply;
      do {
        reply = ByteBuffer.wrap(session.readFrame());
      } while (reply.getInt(0) == ClientCnxn.PING_XID);
      assertThat(Code.get(reply.getInt(12))).isEqualTo(Code.OK);
      session.close();
    }
  }

  private static RawSession session(RawSession.Session wanted) throws IOException {
    Socket socket = cluster.client().openTls(cluster.replica(1).port());
    socket.setSoTimeout(120_000);
    return new RawSession(socket, wanted);
  }
}

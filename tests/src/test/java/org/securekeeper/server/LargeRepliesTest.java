package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.Probes.metric;

import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetChildrenRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.SetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A follower's client asks for far more at once than the replica keeps for unread replies. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LargeRepliesTest {
  private static final int LARGE = 1_000_000;

  private LocalCluster cluster;
  private Replica follower;
  private ZooKeeper bystander;
  private RawSession session;
  private Pipeline pipeline;
  private String node;

  int heapMegabytes() {
    return 160;
  }

  int reads() {
    return 70;
  }

  @BeforeAll
  void start() throws Exception {
    String heap = "-Xmx" + heapMegabytes() + "m";
    cluster = LocalCluster.start(TestClusters.options("large-replies").replicas(3).jvmFlags(heap));
    follower = cluster.replica(cluster.leader().orElseThrow().id() % 3 + 1);
    bystander = cluster.connect(follower);
  }

  @BeforeEach
  void connect() throws Exception {
    node = TestClusters.subtree(bystander);
    session = new RawSession(cluster.client().openTls(follower.port()), RawSession.Session.NEW);
    pipeline = new Pipeline(session);
  }

  @AfterEach
  void nobodyWasHurt() throws Exception {
    session.close();
    Nodes.catchUp(bystander);
    assertThat(metric(follower, "dropped_connections")).isZero();
    assertThat(Files.readString(follower.log())).doesNotContain("OutOfMemoryError");
  }

  @AfterAll
  void stop() throws Exception {
    bystander.close();
    cluster.close();
  }

  @Test
  void readsOfALargeNodeAreAllAnswered() throws Exception {
    bystander.setData(node, new byte[LARGE], -1);
    askOften(OpCode.getData, new GetDataRequest(node, false));
    pipeline.expect(reads(), Code.OK, LARGE);
  }

  @Test
  void soAreReadsBehindTheWriteThatMakesTheNodeLarge() throws Exception {
    pipeline.add(1, OpCode.setData, new SetDataRequest(node, new byte[LARGE], -1));
    askOften(OpCode.getData, new GetDataRequest(node, false));
    pipeline.expect(1, Code.OK, 0).expect(reads(), Code.OK, LARGE);
  }

  @Test
  void soAreListingsBehindTheWriteThatFillsTheFolder() throws Exception {
    pipeline.add(1, OpCode.multi, new MultiOperationRecord(children(100, 7_000)));
    askOften(OpCode.getChildren, new GetChildrenRequest(node, false));
    pipeline.expect(1, Code.OK, 0).expect(reads(), Code.OK, 700_000);
  }

  @Test
  void soAreMultiReads() throws Exception {
    bystander.setData(node, new byte[LARGE], -1);
    pipeline.add(reads() / 7, OpCode.multiRead, times(7, Op.getData(node))).send();
    pipeline.expect(reads() / 7, Code.OK, 7 * LARGE);
  }

  @Test
  void aMultiReadPastTheLimitFailsAndItsSessionGoesOn() throws Exception {
    bystander.setData(node, new byte[LARGE], -1);
    assertThatThrownBy(() -> bystander.multi(Collections.nCopies(900, Op.getData(node))))
        .isInstanceOf(KeeperException.BadArgumentsException.class);
    assertThat(Files.readString(follower.log())).contains("longer than " + 8 * 0xfffff + " bytes");
  }

  @Test
  void theLimitCountsWhatEarlierRequestsWrite() throws Exception {
    // Before it wrote any reply, ZooKeeper would copy 1,000 lists of 5,000 names.
    pipeline
        .add(1, OpCode.multi, new MultiOperationRecord(children(5_000, 1)))
        .add(1, OpCode.multiRead, times(1_000, Op.getChildren(node)))
        .add(1, OpCode.multiRead, times(2, Op.getChildren(node)))
        .send();
    pipeline.expect(1, Code.OK, 0).expect(1, Code.BADARGUMENTS, 0).expect(1, Code.OK, 50_000);
  }

  /** The bystander's write lets the replica get as far ahead of the reader as it will. */
  private void askOften(int opcode, Record request) throws Exception {
    pipeline.add(reads(), opcode, request).send();
    Nodes.catchUp(bystander);
  }

  private List<Op> children(int count, int nameLength) {
    return IntStream.range(0, count)
        .mapToObj(i -> node + "/" + "n".repeat(nameLength) + i)
        .map(path -> Op.create(path, null, OPEN_ACL_UNSAFE, PERSISTENT))
        .toList();
  }

  private static Record times(int count, Op read) {
    return new MultiOperationRecord(Collections.nCopies(count, read));
  }
}

package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Collections;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/**
 * Fills a session with ephemerals, and prints what refusing more costs beside another refusal.
 * EphemeralBudgetTest pins the cause: a session's nodes are counted only once.
 */
@Tag("long")
class EphemeralLimitTest {
  private static final int BATCH = 1_000;

  @Test
  void pipelinedCreatesPastTheLimitAreAllRefused() throws Exception {
    try (LocalCluster cluster =
            LocalCluster.start(TestClusters.options("ephemeral-limit").jvmFlags("-Xmx1g"));
        RawSession session =
            new RawSession(
                cluster.client().openTls(cluster.replica(1).port()), RawSession.Session.NEW)) {
      String parent = fill(session, "/full");
      long limit = refusalMillis(session, oneMore(parent), Code.QUOTAEXCEEDED);
      long other = refusalMillis(session, create(parent, 0), Code.NODEEXISTS);
      System.out.printf("2,000 refusals: %d ms at the limit, %d ms as duplicates%n", limit, other);
    }
  }

  /** Makes ephemerals five names deep until no more fit, and returns their parent. */
  static String fill(RawSession session, String top) throws IOException {
    String parent = "";
    for (String name : new String[] {top, "/b", "/c", "/d"}) {
      parent += name;
      assertThat(session.call(OpCode.create, create(parent, 0))).isZero();
    }
    Op one = Op.create(parent + "/e", null, OPEN_ACL_UNSAFE, EPHEMERAL_SEQUENTIAL);
    for (int made = 0; made < 109_000; made += BATCH) {
      session.call(OpCode.multi, new MultiOperationRecord(Collections.nCopies(BATCH, one)));
    }
    int last = 0;
    while (session.call(OpCode.create, one.toRequestRecord()) == 0) {
      assertThat(++last).isLessThan(2 * BATCH);
    }
    assertThat(last).isPositive();
    return parent;
  }

  static CreateRequest oneMore(String parent) {
    return create(parent + "/more", EPHEMERAL.toFlag());
  }

  static long refusalMillis(RawSession session, CreateRequest create, Code refusal)
      throws IOException {
    long start = System.nanoTime();
    new Pipeline(session).add(2_000, OpCode.create, create).send().expect(2_000, refusal, 0);
    return (System.nanoTime() - start) / 1_000_000;
  }

  private static CreateRequest create(String path, int flags) {
    return new CreateRequest(path, null, OPEN_ACL_UNSAFE, flags);
  }
}

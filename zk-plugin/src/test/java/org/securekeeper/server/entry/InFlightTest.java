package org.securekeeper.server.entry;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.server.SilentServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.entry.Call.Cost;

class InFlightTest {
  private static final int HEADER_BYTES = 20;

  private final SilentServer server = new SilentServer();
  private final Replies replies = new Replies(null, () -> {});
  private final InFlight requests = new InFlight(server.cnxn, replies, 1_000);
  private int xid;

  @BeforeEach
  void connect() throws Exception {
    server
        .getZKDatabase()
        .getDataTree()
        .createNode("/n", new byte[600], OPEN_ACL_UNSAFE, 0, -1, 1, 0);
    server.cnxn.divertTo(requests);
    add(new FieldWriter().raw(new byte[28]), Cost.SMALL);
    passed();
    server.cnxn.sendBuffer(ByteBuffer.allocate(0));
  }

  @AfterEach
  void close() {
    replies.close();
    server.close();
  }

  @Test
  void smallReadsAndWritesPassInBulk() {
    for (int i = 0; i < 120; i++) {
      ask(Cost.WRITE);
      ask(Cost.VALUE);
    }
    assertThat(passed()).isEqualTo(240);
  }

  @Test
  void nothingOvertakesAReadThatWaitsForItsClient() {
    server.cnxn.sendBuffer(ByteBuffer.allocate(2 << 20));
    ask(Cost.WRITE);
    ask(Cost.VALUE);
    ask(Cost.WRITE);
    assertThat(passed()).isEqualTo(1);
    takeReplies();
    assertThat(passed()).isEqualTo(3);
  }

  @Test
  void aReadOfUnknownSizeGoesAloneAndOnlyItsOwnReplyFreesTheWay() throws IOException {
    ask(Cost.ANY);
    ask(Cost.ANY);
    assertThat(passed()).isEqualTo(1);
    answer(-1, null);
    assertThat(passed()).isEqualTo(1);
    answer(1, null);
    assertThat(passed()).isEqualTo(2);
  }

  @Test
  void theLoopAnswersNoReadThatIsTheFirstOrHasARequestAhead() throws IOException {
    ask(Cost.STAT);
    passed();
    answer(1, null);
    ask(Cost.WRITE);
    ask(Cost.STAT);
    passed();
    assertThat(server.loneReads).containsExactly(false, false, false);

    answer(2, null);
    answer(3, null);
    ask(Cost.ASIDE);
    passed();
    ask(Cost.STAT);
    passed();
    assertThat(server.loneReads).endsWith(false, true);
  }

  @Test
  void nothingPassesWhileZooKeeperThrottles() {
    server.cnxn.disableRecv(false);
    ask(Cost.WRITE);
    assertThat(requests.isReady()).isFalse();
    server.cnxn.enableRecv();
    assertThat(passed()).isEqualTo(1);
  }

  @Test
  void resultsOfReadsPastTheLimitBecomeAnErrorWithNoBodyButNeverThoseOfWrites() throws IOException {
    String name = "n".repeat(500);
    assertThat(twice(Cost.ANY, new OpResult.GetDataResult(new byte[300], new Stat()))).isTrue();
    assertThat(twice(Cost.ANY, new OpResult.GetDataResult(new byte[500], new Stat()))).isFalse();
    assertThat(twice(Cost.ANY, new OpResult.GetChildrenResult(List.of(name)))).isFalse();
    assertThat(twice(Cost.WRITE, new OpResult.CreateResult(name + name))).isTrue();
  }

  @Test
  void partsThatOnlyTheEnclaveMayReadCountTowardsTheLimit() throws IOException {
    OpResult forbidden = new OpResult.ErrorResult(Code.NOAUTH.intValue());
    ExemptPart first = new ExemptPart(0, false, "/n");
    assertThat(twice(Cost.ANY, forbidden, first)).isTrue();
    assertThat(twice(Cost.ANY, forbidden, first, new ExemptPart(1, false, "/n"))).isFalse();
  }

  /** Returns whether a reply with this result twice is let through. */
  private boolean twice(Cost cost, OpResult result, ExemptPart... exempt) throws IOException {
    takeReplies();
    ask(cost, exempt);
    passed();
    MultiResponse results = new MultiResponse();
    results.add(result);
    results.add(result);
    answer(xid, results);
    ByteBuf reply = takeReplies();
    boolean whole = reply.readableBytes() > HEADER_BYTES;
    assertThat(Code.get(reply.getInt(16))).isEqualTo(whole ? Code.OK : Code.BADARGUMENTS);
    return whole;
  }

  private void ask(Cost cost, ExemptPart... exempt) {
    add(new FieldWriter().i32(++xid).i32(0).string("/n"), cost, exempt);
  }

  private void add(FieldWriter request, Cost cost, ExemptPart... exempt) {
    ByteBuf frame = Unpooled.wrappedBuffer(new FieldWriter().bytes(request.toBytes()).toBytes());
    requests.add(new Call(frame, xid, cost, "/n".length(), null, List.of(exempt)));
  }

  /** Returns how many requests have passed in all. */
  private int passed() {
    requests.submit();
    return server.loneReads.size();
  }

  private void answer(int xid, MultiResponse body) throws IOException {
    server.cnxn.sendResponse(new ReplyHeader(xid, 0, 0), body, "");
  }

  private ByteBuf takeReplies() {
    ByteBuf taken = Unpooled.buffer(3 << 20);
    replies.moveTo(taken);
    return taken;
  }
}

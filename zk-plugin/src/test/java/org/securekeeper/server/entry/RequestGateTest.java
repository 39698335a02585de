package org.securekeeper.server.entry;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.ZKDatabase;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;

class RequestGateTest {
  private final ZKDatabase tree = new ZKDatabase(null);
  private final RequestGate gate = new RequestGate(() -> tree, 1_000);
  private int xid;
  private int passed;

  @Test
  void smallReadsAndWritesPassInBulk() {
    for (int i = 0; i < 120; i++) {
      ask(OpCode.setData);
      ask(OpCode.getData);
    }
    assertThat(release(0)).isEqualTo(240);
  }

  @Test
  void nothingOvertakesAReadThatWaitsForItsClient() {
    ask(OpCode.setData);
    ask(OpCode.getData);
    ask(OpCode.setData);
    assertThat(release(2 << 20)).isEqualTo(1);
    assertThat(release(0)).isEqualTo(3);
  }

  @Test
  void aReadOfUnknownSizeGoesAloneAndOnlyItsOwnReplyFreesTheWay() {
    ask(OpCode.getEphemerals);
    ask(OpCode.getEphemerals);
    assertThat(release(0)).isEqualTo(1);
    answer(-1);
    assertThat(release(0)).isEqualTo(1);
    answer(1);
    assertThat(release(0)).isEqualTo(2);
  }

  @Test
  void resultsOfReadsThatGrewMeanwhileAreRefusedButNeverThoseOfWrites() {
    assertThat(gate.refuses(twice(new OpResult.GetDataResult(new byte[300], new Stat()))))
        .isFalse();
    assertThat(gate.refuses(twice(new OpResult.GetDataResult(new byte[500], new Stat())))).isTrue();
    String name = "n".repeat(500);
    assertThat(gate.refuses(twice(new OpResult.GetChildrenResult(List.of(name))))).isTrue();
    assertThat(gate.refuses(twice(new OpResult.CreateResult(name + name)))).isFalse();
  }

  private void ask(int opcode) {
    byte[] request =
        new FieldWriter().i32(++xid).i32(opcode).string("/").raw(new byte[1]).toBytes();
    gate.add(new FieldWriter().bytes(request).toBytes());
  }

  /** Returns how many requests have passed in all. */
  private int release(long unread) {
    gate.release(unread, frames -> passed++);
    return passed;
  }

  private void answer(int xid) {
    gate.answered(
        new ByteBuffer[] {ByteBuffer.allocate(4), ByteBuffer.allocate(16).putInt(0, xid)});
  }

  private static MultiResponse twice(OpResult result) {
    MultiResponse results = new MultiResponse();
    results.add(result);
    results.add(result);
    return results;
  }
}

package org.securekeeper.client;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_WITH_TTL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.jute.Record;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.AuthPacket;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.RequestHeader;
import org.junit.jupiter.api.Test;

class RequestPaddingTest {
  private static final int DEFAULT_LIMIT = 0xfffff;

  @Test
  void everyKindOfWriteHidesItsValueAndItsName() throws IOException {
    for (int size : new int[] {0, 1, 100, 1000, 1024}) {
      byte[] value = size == 0 ? null : new byte[size];
      String path = "/n" + "x".repeat(size % 150);
      for (Op op :
          List.of(
              Op.setData(path, value, -1),
              Op.create(path, value, OPEN_ACL_UNSAFE, PERSISTENT),
              Op.create(path, value, OPEN_ACL_UNSAFE, PERSISTENT_WITH_TTL, 1000))) {
        assertThat(sent(frame(op))).isEqualTo(256 + 1024);
        assertThat(sent(frame(OpCode.multi, new MultiOperationRecord(List.of(op)))))
            .isEqualTo(256 + 1024);
      }
      assertThat(sent(frame(OpCode.auth, new AuthPacket(0, "digest", value)))).isEqualTo(1280);
      assertThat(sent(frame(OpCode.getData, new GetDataRequest(path, true)))).isEqualTo(256);
    }
  }

  @Test
  void largerValuesDoubleEachByItself() throws IOException {
    assertThat(sent(frame(set(1025)))).isEqualTo(256 + 2048);
    assertThat(sent(frame(set(5000)))).isEqualTo(256 + 8192);
    MultiOperationRecord multi = new MultiOperationRecord(List.of(set(1), set(2), set(1025)));
    assertThat(sent(frame(OpCode.multi, multi))).isEqualTo(256 + 1024 + 1024 + 2048);
  }

  @Test
  void neverPushesARequestPastTheReplicasLimit() throws IOException {
    assertThat(sent(frame(set(600_000)), DEFAULT_LIMIT)).isEqualTo(DEFAULT_LIMIT);
    assertThat(sent(frame(set(600_000)), 4 << 20)).isEqualTo(DEFAULT_LIMIT);
    assertThat(sent(frame(set(1500)), 2000)).isEqualTo(2000);
    byte[] large = frame(set(2 << 20));
    assertThat(sent(large, 4 << 20)).isEqualTo(large.length - 4);
  }

  @Test
  void doesNotCompleteARequestThatIsCutShort() throws IOException {
    byte[] whole = frame(set(10));
    for (int length = 0; length < whole.length - 4; length++) {
      byte[] cut = Arrays.copyOf(whole, 4 + length);
      ByteBuffer.wrap(cut).putInt(length);
      assertThat(sent(cut)).isEqualTo(length);
    }
  }

  private static Op set(int size) {
    return Op.setData("/a", new byte[size], -1);
  }

  private static int sent(byte[] frame) {
    return sent(frame, DEFAULT_LIMIT);
  }

  /** Checks that the request is all there, followed by zeros, and returns the frame's length. */
  private static int sent(byte[] frame, int limit) {
    EmbeddedChannel channel = new EmbeddedChannel(new RequestPadding(1024, limit));
    channel.writeOutbound(Unpooled.wrappedBuffer(frame), Unpooled.wrappedBuffer(frame));
    ByteBuf first = channel.readOutbound();
    assertThat(ByteBufUtil.getBytes(first)).as("in the connect request's place").isEqualTo(frame);
    ByteBuf second = channel.readOutbound();
    int length = second.readInt();
    assertThat(ByteBufUtil.getBytes(second)).isEqualTo(Arrays.copyOfRange(frame, 4, 4 + length));
    second.release();
    return length;
  }

  private static byte[] frame(Op op) throws IOException {
    return frame(op.getType(), op.toRequestRecord());
  }

  private static byte[] frame(int opcode, Record request) throws IOException {
    return Frames.of(new RequestHeader(7, opcode), request);
  }
}

package org.securekeeper.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.ConnectResponse;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.proto.RequestHeader;
import org.apache.zookeeper.proto.SyncResponse;
import org.junit.jupiter.api.Test;

class LeaseTest {
  private static final int TIMEOUT = 12_000;
  private static final int PING = -2;
  private static final int EVENT = -1;

  private final List<String> left = new ArrayList<>();
  private long millis;
  private final EmbeddedChannel channel =
      new EmbeddedChannel(new Lease(() -> MILLISECONDS.toNanos(millis), left::add));

  @Test
  void aBusyClientLeavesAHostThatAnswersAllButItsPings() throws IOException {
    connect();
    for (int xid = 1; channel.isOpen() && millis < 3 * TIMEOUT; xid++) {
      send(xid, OpCode.getData);
      receive(reply(xid, 7), reply(EVENT, 7), reply(PING, -1));
      pass(100);
    }
    assertThat(millis).isEqualTo(TIMEOUT);
    assertThat(left).hasSize(1);
  }

  @Test
  void aBusyClientStaysWhileItsPingsAreAnsweredAndNeverSeesThem() throws IOException {
    connect();
    int pings = 0;
    for (int xid = 1; millis <= 5 * TIMEOUT; xid++) {
      for (int sent : send(xid, OpCode.getData)) {
        assertThat(receive(reply(sent, 7))).isEqualTo(sent == PING ? new byte[0] : reply(xid, 7));
        pings += sent == PING ? 1 : 0;
      }
      pass(100);
    }
    assertThat(pings).isEqualTo(20);
    assertThat(channel.isOpen()).isTrue();
  }

  @Test
  void answersThatWereSavedUpCountFromWhenTheirPingsLeft() throws IOException {
    connect();
    for (int ping = 1; channel.isOpen() && ping < 20; ping++) {
      assertThat(send(PING, OpCode.ping)).containsExactly(PING);
      // As slowly as a stock client would bear, which would then never leave.
      if (ping % 2 == 0) {
        assertThat(receive(reply(PING, 7))).isEqualTo(reply(PING, 7));
      }
      pass(TIMEOUT / 3);
    }
    assertThat(millis).isEqualTo(TIMEOUT);
  }

  @Test
  void aClientThatHangsIsNotKeptAlive() throws IOException {
    connect();
    pass(TIMEOUT - 1);
    assertThat(sent()).isEmpty();
  }

  @Test
  void aPingNeverQueuesBehindALongBacklog() throws IOException {
    connect();
    int passed = 0;
    for (int xid = 1; xid <= 3000; xid++) {
      passed += send(xid, OpCode.getData).size();
    }
    assertThat(passed).isEqualTo(1024);
    assertThat(channel.isWritable()).as("so that the proxy hoards nothing").isFalse();
    pass(TIMEOUT / 4);
    receive(reply(1, 7));
    assertThat(sent()).containsExactly(PING, 1025);

    ChannelFuture last = channel.write(Unpooled.wrappedBuffer(request(3001, OpCode.getData)));
    channel.close().syncUninterruptibly();
    assertThat(last.cause()).isNotNull();
  }

  @Test
  void repliesMayBeCutAnywhere() throws IOException {
    connect();
    byte[] body = Frames.of(new ReplyHeader(1, 7, 0), new SyncResponse("/" + "x".repeat(30)));
    byte[] stream = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(body, reply(PING, 7), body));
    for (int cut = 0; cut <= stream.length; cut++) {
      pass(TIMEOUT / 4);
      assertThat(send(1, OpCode.getData)).containsExactly(PING, 1);
      channel.writeInbound(Unpooled.wrappedBuffer(stream, 0, cut));
      channel.writeInbound(Unpooled.wrappedBuffer(stream, cut, stream.length - cut));
      assertThat(receive()).isEqualTo(ByteBufUtil.getBytes(Unpooled.wrappedBuffer(body, body)));
    }
  }

  @Test
  void aFourLetterWordIsLeftAlone() {
    channel.writeOutbound(Unpooled.copiedBuffer("ruok", US_ASCII));
    assertThat(receive("imok".getBytes(US_ASCII))).asString().isEqualTo("imok");
  }

  private void connect() throws IOException {
    channel.freezeTime();
    byte[] password = new byte[16];
    channel.writeOutbound(
        Unpooled.wrappedBuffer(Frames.of(new ConnectRequest(0, 0, TIMEOUT, 0, password, false))));
    assertThat(sent()).hasSize(1);
    byte[] granted = Frames.of(new ConnectResponse(0, TIMEOUT, 1, password, false));
    assertThat(receive(granted)).isEqualTo(granted);
  }

  private static byte[] request(int xid, int opcode) throws IOException {
    return opcode == OpCode.ping
        ? Frames.of(new RequestHeader(xid, opcode))
        : Frames.of(new RequestHeader(xid, opcode), new GetDataRequest("/lock", false));
  }

  private static byte[] reply(int xid, long zxid) throws IOException {
    return Frames.of(new ReplyHeader(xid, zxid, 0));
  }

  private List<Integer> send(int xid, int opcode) throws IOException {
    var unused = channel.writeAndFlush(Unpooled.wrappedBuffer(request(xid, opcode)));
    return sent();
  }

  /** The xids that have left. */
  private List<Integer> sent() {
    List<Integer> xids = new ArrayList<>();
    for (ByteBuf frame; (frame = channel.readOutbound()) != null; frame.release()) {
      xids.add(frame.getInt(4));
    }
    return xids;
  }

  /** What the client gets. */
  private byte[] receive(byte[]... frames) {
    channel.writeInbound(Unpooled.wrappedBuffer(frames));
    ByteBuf all = Unpooled.buffer();
    for (ByteBuf part; (part = channel.readInbound()) != null; part.release()) {
      all.writeBytes(part);
    }
    return ByteBufUtil.getBytes(all);
  }

  private void pass(long time) {
    millis += time;
    channel.advanceTimeBy(time, MILLISECONDS);
    channel.runScheduledPendingTasks();
  }
}

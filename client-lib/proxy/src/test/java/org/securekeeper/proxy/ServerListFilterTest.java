package org.securekeeper.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Random;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.ConnectResponse;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.ReconfigRequest;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.proto.RequestHeader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.client.Frames;

/** Server lists as an honest host writes them, and as another might. */
class ServerListFilterTest {
  private static final String LIST =
      "server.1=zk1:2888:3888:participant;0.0.0.0:2181\nserver.2=[::1]:1:2|b:1:2;2181\nversion=a0";
  private static final String STRIPPED =
      "server.1=zk1:2888:3888:participant\nserver.2=[::1]:1:2|b:1:2\nversion=a0";

  private final ServerListFilter filter = new ServerListFilter();
  private final EmbeddedChannel channel = new EmbeddedChannel(filter);
  private final Random random = new Random(15);

  @BeforeEach
  void connect() throws IOException {
    byte[] response = Frames.of(new ConnectResponse(0, 30_000, 42, new byte[16], false));
    assertThat(pass(response)).isEqualTo(response);
  }

  @Test
  void onlyTheListIsChangedHoweverTheRepliesAreCut() throws IOException {
    for (int xid = 1; xid < 200; xid += 3) {
      ask(xid, "/zookeeper/config/");
      ask(xid + 1, "/zookeeper/config");
      note(
          Frames.of(
              new RequestHeader(xid + 2, OpCode.reconfig), new ReconfigRequest("", "", "", 1)));
      assertThat(pass(joined(reply(xid, LIST), reply(xid + 1, LIST), reply(xid + 2, LIST))))
          .isEqualTo(joined(reply(xid, LIST), reply(xid + 1, STRIPPED), reply(xid + 2, STRIPPED)));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "server.1=a:1:2\\u003bhost:2181",
        "server.1=a:1:2\\\n ;host:2181",
        "server.1 a:1:2;host:2181",
        "server.\\u0031=a:1:2;host:2181"
      })
  void aLineThatCouldHideAnAddressIsLeftOut(String line) throws IOException {
    ask(1, "/zookeeper/config");
    assertThat(pass(reply(1, line + "\nversion=1"))).isEqualTo(reply(1, "version=1"));
  }

  @Test
  void anErrorPassesAsItIs() throws IOException {
    ask(1, "/zookeeper/config");
    byte[] error = Frames.of(new ReplyHeader(1, 5, -102));
    assertThat(pass(error)).isEqualTo(error);
  }

  @Test
  void aListIsNotHeldPastItsLimit() throws IOException {
    ask(1, "/zookeeper/config");
    assertThatThrownBy(() -> channel.writeInbound(Unpooled.copyInt(2 << 20, 1)))
        .hasMessageContaining("impossible length");
  }

  private void ask(int xid, String path) throws IOException {
    note(Frames.of(new RequestHeader(xid, OpCode.getData), new GetDataRequest(path, true)));
  }

  private void note(byte[] request) {
    filter.note(Unpooled.wrappedBuffer(request));
  }

  private static byte[] reply(int xid, String text) throws IOException {
    Stat stat = new Stat();
    stat.setDataLength(text.length());
    return Frames.of(new ReplyHeader(xid, 5, 0), new GetDataResponse(text.getBytes(UTF_8), stat));
  }

  private static byte[] joined(byte[]... frames) {
    return ByteBufUtil.getBytes(Unpooled.wrappedBuffer(frames));
  }

  /** Feeds the bytes in random pieces, and returns what comes out. */
  private byte[] pass(byte[] replies) {
    for (ByteBuf in = Unpooled.wrappedBuffer(replies); in.isReadable(); ) {
      channel.writeInbound(in.readBytes(Math.min(in.readableBytes(), 1 + random.nextInt(300))));
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (ByteBuf piece; (piece = channel.readInbound()) != null; piece.release()) {
      out.writeBytes(ByteBufUtil.getBytes(piece));
    }
    return out.toByteArray();
  }
}

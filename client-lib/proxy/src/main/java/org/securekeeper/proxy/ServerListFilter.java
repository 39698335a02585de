package org.securekeeper.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.ReplyHeader;

/**
 * Takes the client addresses out of the ensemble's server list, and lets all other replies stream
 * through.
 *
 * <p>Curator moves to the addresses that it reads in {@code /zookeeper/config}, and the host writes
 * that node. A client without TLS would leave the proxy and hand its data to the host in the clear.
 */
final class ServerListFilter extends ByteToMessageDecoder {
  private static final int MAX_WHOLE_FRAME = 1 << 20;
  private static final int LEAST_FRAME = 16;
  private static final ByteBuf CONFIG_PATH =
      Unpooled.buffer()
          .writeInt(ZooDefs.CONFIG_NODE.length())
          .writeBytes(ZooDefs.CONFIG_NODE.getBytes(UTF_8));

  /** Clients read the list as Java properties, so an escape could hide a semicolon. */
  private static final Pattern HARMLESS =
      Pattern.compile("(version|(server|group|weight)\\.\\d+)=[\\w.:\\[\\]|%-]+");

  private final Set<Integer> awaited = new HashSet<>();
  private boolean connected;
  private int streaming;

  /** The session timeout in the first message that this handler passes on, in milliseconds. */
  static int grantedTimeout(ByteBuf connectResponse) {
    return connectResponse.getInt(connectResponse.readerIndex() + 8);
  }

  /** Must see each request before it is sent. */
  void note(ByteBuf request) {
    int at = request.readerIndex();
    int opcode = request.readableBytes() < 12 ? OpCode.error : request.getInt(at + 8);
    if (opcode == OpCode.reconfig
        || (opcode == OpCode.getData
            && ByteBufUtil.equals(request, at + 12, CONFIG_PATH, 0, CONFIG_PATH.readableBytes()))) {
      awaited.add(request.getInt(at + 4));
    }
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws IOException {
    if (streaming == 0) {
      if (in.readableBytes() < 8) {
        return;
      }
      int length = in.getInt(in.readerIndex());
      int xid = in.getInt(in.readerIndex() + 4);
      boolean whole = !connected || awaited.contains(xid);
      if (length < LEAST_FRAME || length > (whole ? MAX_WHOLE_FRAME : Integer.MAX_VALUE - 4)) {
        throw new IOException("a reply has an impossible length");
      }
      if (whole) {
        if (in.readableBytes() >= 4 + length) {
          ByteBuf frame = in.readSlice(4 + length);
          out.add(awaited.remove(xid) ? withoutClientAddresses(frame) : frame.retain());
          connected = true;
        }
        return;
      }
      streaming = 4 + length;
    }
    int part = Math.min(streaming, in.readableBytes());
    streaming -= part;
    out.add(in.readRetainedSlice(part));
  }

  private static ByteBuf withoutClientAddresses(ByteBuf frame) throws IOException {
    BinaryInputArchive in =
        new BinaryInputArchive((DataInput) new ByteBufInputStream(frame.slice().skipBytes(4)));
    ReplyHeader header = new ReplyHeader();
    header.deserialize(in, "");
    ByteBuf result = Unpooled.buffer().writeInt(0);
    BinaryOutputArchive out = new BinaryOutputArchive((DataOutput) new ByteBufOutputStream(result));
    header.serialize(out, "");
    if (header.getErr() == 0) {
      GetDataResponse config = new GetDataResponse();
      config.deserialize(in, "");
      if (config.getData() != null) {
        config.setData(withoutClientAddresses(new String(config.getData(), UTF_8)).getBytes(UTF_8));
        config.getStat().setDataLength(config.getData().length);
      }
      config.serialize(out, "");
    }
    return result.setInt(0, result.readableBytes() - 4);
  }

  /** A server's line is {@code server.1=host:2888:3888:role;client address}. */
  private static String withoutClientAddresses(String config) {
    return config
        .lines()
        .map(line -> line.split(";", 2)[0])
        .filter(HARMLESS.asMatchPredicate())
        .collect(Collectors.joining("\n"));
  }
}

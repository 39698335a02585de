package org.securekeeper.client;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.MessageToMessageEncoder;
import java.io.IOException;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.proto.AuthPacket;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.SetACLRequest;
import org.apache.zookeeper.proto.SetDataRequest;
import org.apache.zookeeper.proto.SetWatches;
import org.apache.zookeeper.proto.SetWatches2;
import org.apache.zookeeper.proto.SyncRequest;
import org.jspecify.annotations.Nullable;

/**
 * Hides the sizes in requests, each of which must be written as one buffer. No TLS library for Java
 * can pad a record, so zeros go inside the frame, after its last field. The enclave writes every
 * request anew, and so ZooKeeper never sees them.
 */
final class RequestPadding extends MessageToMessageEncoder<ByteBuf> {
  /** Paths, ACLs and all else but values are padded together, to a multiple of this. */
  private static final int STEP = 256;

  private static final int OPCODE_AT = 8;
  private static final int BODY_AT = 12;

  /** Gives the length that a value has with its padding. A password's path is null. */
  interface Rule {
    long padded(@Nullable String path, int length);
  }

  private final Rule rule;
  private final int step;
  private final int ceiling;
  private boolean greeted;

  /**
   * @param leastValue each value is padded to this many bytes, doubled as often as it needs
   * @param maxRequest the client's {@code jute.maxbuffer}
   */
  RequestPadding(int leastValue, int maxRequest) {
    this((path, length) -> doubled(leastValue, length), STEP, maxRequest);
  }

  RequestPadding(Rule rule, int step, int maxRequest) {
    this.rule = rule;
    this.step = step;
    // Clients often raise their limit for large replies, while the replicas keep the default.
    ceiling = Math.min(maxRequest, ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT);
  }

  @Override
  protected void encode(ChannelHandlerContext context, ByteBuf frame, List<Object> out) {
    int length = frame.readableBytes() - 4;
    // The connect request has one size, and its last field is optional.
    int padded = greeted ? paddedLength(frame.slice()) : length;
    greeted = true;
    out.add(
        padded == length
            ? frame.retain()
            : context
                .alloc()
                .buffer(4 + padded)
                .writeInt(padded)
                .writeBytes(frame, frame.readerIndex() + 4, length)
                .writeZero(padded - length));
  }

  private int paddedLength(ByteBuf frame) {
    int length = frame.readableBytes() - 4;
    Record request = length < ceiling ? parse(frame) : null;
    if (request == null) {
      return length;
    }
    Sizes sizes = new Sizes();
    sizes.add(request);
    long rest = (length - sizes.values + step - 1) / step * step;
    return (int) Math.min(ceiling, rest + sizes.paddedValues);
  }

  private static long doubled(int least, int length) {
    long padded = least;
    while (padded < length) {
      padded *= 2;
    }
    return padded;
  }

  /** Zeros would complete a request that is cut short, so only a whole one gets any. */
  private static @Nullable Record parse(ByteBuf frame) {
    Record request = frame.readableBytes() < BODY_AT ? null : shape(frame.getInt(OPCODE_AT));
    if (request != null) {
      ByteBufInputStream body = new ByteBufInputStream(frame.skipBytes(BODY_AT));
      try {
        request.deserialize(new BinaryInputArchive(body, frame.readableBytes(), 0), "");
      } catch (IOException | RuntimeException malformed) {
        return null;
      }
    }
    return request;
  }

  /** A record with the fields of this opcode's requests, if they have a size worth hiding. */
  private static @Nullable Record shape(int opcode) {
    return switch (opcode) {
      case OpCode.create, OpCode.create2, OpCode.createContainer -> new CreateRequest();
      case OpCode.createTTL -> new CreateTTLRequest();
      case OpCode.setData -> new SetDataRequest();
      case OpCode.multi, OpCode.multiRead -> new MultiOperationRecord();
      case OpCode.auth -> new AuthPacket();
      case OpCode.setACL -> new SetACLRequest();
      case OpCode.setWatches -> new SetWatches();
      case OpCode.setWatches2 -> new SetWatches2();
      case OpCode.getData, OpCode.exists, OpCode.getChildren, OpCode.getChildren2 ->
          new GetDataRequest();
      case OpCode.delete, OpCode.addWatch, OpCode.checkWatches, OpCode.removeWatches ->
          new DeleteRequest();
      case OpCode.sync, OpCode.getACL, OpCode.getAllChildrenNumber, OpCode.getEphemerals ->
          new SyncRequest();
      default -> null;
    };
  }

  /** Each value is padded by itself, so that no sum says more than the stored sizes do. */
  private final class Sizes {
    long values;
    long paddedValues;

    void add(Record request) {
      if (request instanceof SetDataRequest set) {
        addValue(set.getPath(), set.getData());
      } else if (request instanceof CreateRequest create) {
        addValue(create.getPath(), create.getData());
      } else if (request instanceof CreateTTLRequest create) {
        addValue(create.getPath(), create.getData());
      } else if (request instanceof AuthPacket auth) {
        addValue(null, auth.getAuth());
      } else if (request instanceof MultiOperationRecord multi) {
        for (Op part : multi) {
          add(part.toRequestRecord());
        }
      }
    }

    private void addValue(@Nullable String path, byte @Nullable [] value) {
      int length = value == null ? 0 : value.length;
      values += length;
      paddedValues += rule.padded(path, length);
    }
  }
}

package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.ZKDatabase;
import org.securekeeper.server.monitor.SparingLog;

/**
 * Hands a connection's requests to ZooKeeper no faster than the client takes the replies. ZooKeeper
 * answers all that it has been given, so a read has to wait before that, with all that follows it.
 */
final class RequestGate {
  private static final SparingLog LOG = new SparingLog(RequestGate.class);

  /** A read waits while this many bytes of replies are unread or on their way. */
  private static final int PACE = 2 << 20;

  /** Another client may enlarge a node before the read runs, so no read counts as less. */
  private static final int LEAST = PACE / 128;

  /** A request inside ZooKeeper, with the bytes that it may bring back and those that it writes. */
  private record Open(int xid, long reply, int written) {
    int largeWrite() {
      return written > LEAST ? written : 0;
    }
  }

  private final Supplier<ZKDatabase> tree;
  private final int multiReadLimit;
  private final ArrayDeque<ByteBuffer> held = new ArrayDeque<>();
  private final ArrayDeque<Open> open = new ArrayDeque<>();
  private long expected;
  private long written;
  private long largeWrites;

  RequestGate(Supplier<ZKDatabase> tree, int multiReadLimit) {
    this.tree = tree;
    this.multiReadLimit = multiReadLimit;
  }

  /** Takes whole frames, as the enclave wrote them. Its limit on pending requests bounds them. */
  void add(byte[] frames) {
    if (frames.length > 0) {
      held.add(ByteBuffer.wrap(frames));
    }
  }

  /** Passes on the frames that may go while the client has {@code unread} bytes still to take. */
  void release(long unread, Consumer<ByteBuf> zooKeeper) {
    for (ByteBuffer frames = held.peek(); frames != null; frames = held.peek()) {
      int start = frames.position();
      int end = start;
      while (end < frames.limit() && passes(frames.position(end), unread)) {
        end += Integer.BYTES + frames.getInt(end);
      }
      frames.position(end);
      if (end > start) {
        zooKeeper.accept(
            Unpooled.wrappedBuffer(frames.array(), frames.arrayOffset() + start, end - start));
      }
      if (frames.hasRemaining()) {
        return;
      }
      held.remove();
    }
  }

  /** Sees each reply, in ZooKeeper's parts: the length, the header and the body. */
  void answered(ByteBuffer[] reply) {
    Open first = open.peek();
    if (first != null && reply.length > 1 && reply[1].getInt(0) == first.xid) {
      count(open.remove(), -1);
    }
  }

  /** Other clients can enlarge what a multiRead reads once it has passed. Any thread may ask. */
  boolean refuses(MultiResponse results) {
    return refuses(ReplySizes.of(results, multiReadLimit));
  }

  private boolean refuses(long bytes) {
    if (bytes > multiReadLimit) {
      LOG.warn(
          "Refusing a multiRead, since its reply would be longer than {} bytes. Split it, or raise"
              + " jute.maxbuffer on every replica",
          multiReadLimit);
    }
    return bytes > multiReadLimit;
  }

  private boolean passes(ByteBuffer frame, long unread) {
    int length = frame.getInt();
    int xid = frame.getInt();
    int opcode = frame.getInt();
    switch (opcode) {
      case OpCode.getData,
          OpCode.getChildren,
          OpCode.getChildren2,
          OpCode.multiRead,
          OpCode.getACL,
          OpCode.getEphemerals,
          OpCode.whoAmI -> {
        // A multiRead may be refused for its size, so it must see what earlier requests write.
        if (unread + expected >= PACE || (opcode == OpCode.multiRead && written > 0)) {
          return false;
        }
        track(new Open(xid, Math.max(LEAST, replyBytes(opcode, frame)), 0));
      }
      case OpCode.create,
          OpCode.create2,
          OpCode.createContainer,
          OpCode.createTTL,
          OpCode.delete,
          OpCode.setData,
          OpCode.multi,
          OpCode.sync ->
          track(new Open(xid, 0, length));
      default -> {}
    }
    return true;
  }

  /** The connection's own writes that are still on their way may enlarge what it reads. */
  private long replyBytes(int opcode, ByteBuffer request) {
    return switch (opcode) {
      case OpCode.getData -> ReplySizes.ofRead(tree.get(), opcode, request) + largeWrites;
      case OpCode.getChildren, OpCode.getChildren2 ->
          ReplySizes.ofRead(tree.get(), opcode, request) + written;
      case OpCode.multiRead -> multiRead(request);
      case OpCode.getACL -> PACE / 16;
      default -> PACE;
    };
  }

  private long multiRead(ByteBuffer request) {
    int opcodeAt = request.position() - Integer.BYTES;
    long bytes = ReplySizes.ofMultiRead(tree.get(), request, multiReadLimit);
    if (refuses(bytes)) {
      // ZooKeeper answers an exists of the path "\0" with BADARGUMENTS, in the request's turn.
      request.position(opcodeAt).putInt(OpCode.exists).putInt(1).putShort((short) 0);
    }
    return bytes;
  }

  private void track(Open request) {
    open.add(request);
    count(request, 1);
  }

  private void count(Open request, long sign) {
    expected += sign * request.reply;
    written += sign * request.written;
    largeWrites += sign * request.largeWrite();
  }
}

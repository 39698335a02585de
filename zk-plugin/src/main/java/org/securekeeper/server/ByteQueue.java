package org.securekeeper.server;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;

/** Buffers that wait for the next ecall. They are only read: ZooKeeper shares reply bytes. */
final class ByteQueue {
  private final ArrayDeque<ByteBuf> buffers = new ArrayDeque<>();
  private long bytes;

  /** Takes over the caller's reference. */
  void add(ByteBuf buffer) {
    if (buffer.isReadable()) {
      bytes += buffer.readableBytes();
      buffers.add(buffer);
    } else {
      buffer.release();
    }
  }

  long bytes() {
    return bytes;
  }

  boolean isEmpty() {
    return bytes == 0;
  }

  /** Moves up to {@code limit} bytes, and returns how many buffers that finished. */
  int moveTo(ByteBuf target, int limit) {
    int finished = 0;
    while (limit > 0 && !buffers.isEmpty()) {
      ByteBuf first = buffers.getFirst();
      int length = Math.min(limit, first.readableBytes());
      target.writeBytes(first, length);
      limit -= length;
      bytes -= length;
      if (!first.isReadable()) {
        buffers.removeFirst().release();
        finished++;
      }
    }
    return finished;
  }

  void clear() {
    buffers.forEach(ByteBuf::release);
    buffers.clear();
    bytes = 0;
  }
}

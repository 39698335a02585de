package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;

/** A client's bytes that wait for the next ecall. */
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

  /** Moves up to {@code limit} bytes. */
  void moveTo(ByteBuf target, int limit) {
    while (limit > 0 && !buffers.isEmpty()) {
      ByteBuf first = buffers.getFirst();
      int length = Math.min(limit, first.readableBytes());
      target.writeBytes(first, length);
      limit -= length;
      bytes -= length;
      if (!first.isReadable()) {
        buffers.removeFirst().release();
      }
    }
  }

  void clear() {
    buffers.forEach(ByteBuf::release);
    buffers.clear();
    bytes = 0;
  }
}

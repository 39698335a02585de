package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;
import org.securekeeper.enclave.EnclaveException;

/** Packs the bytes of connections that share an enclave into one call, and hands out its output. */
final class Batch {
  /**
   * The most that one call takes. With what it grows to, it fits the buffers that the core keeps
   * between calls; a larger batch would have them allocated anew each time.
   */
  private static final int INPUT_BYTES = 48 << 10;

  /** With less room than this, a connection waits for the next call. */
  private static final int LEAST_ROOM = 8 << 10;

  private static final int OUTPUT_BYTES = 384 << 10;

  private final ByteBuf input = direct(INPUT_BYTES);
  private final ByteBuf scratch = direct(OUTPUT_BYTES);

  /** Gives each connection one part in one call. Those of one enclave must be neighbours. */
  void pump(List<EntryHandler> connections) {
    for (int first = 0, end; first < connections.size(); first = end) {
      EntryHandler leader = connections.get(first);
      input.clear();
      for (end = first;
          end < connections.size()
              && input.writableBytes() >= LEAST_ROOM
              && EntryHandler.BY_ENCLAVE.compare(leader, connections.get(end)) == 0;
          end++) {
        connections.get(end).writePart(input);
      }
      call(connections.subList(first, end));
    }
  }

  /** The enclave stops early once it has a lot to say, and then gets the rest again. */
  private void call(List<EntryHandler> connections) {
    int next = 0;
    while (next < connections.size()) {
      // What one connection is told can end another, whose session the enclave then lacks.
      int end = next;
      int length = 0;
      while (end < connections.size() && connections.get(end).session() != null) {
        length += partLength(input.readerIndex() + length);
        end++;
      }
      EntrySession session = connections.get(next).session();
      int done = session == null ? 1 : call(session, length, connections.subList(next, end));
      for (int part = 0; part < done; part++, next++) {
        input.skipBytes(partLength(input.readerIndex()));
      }
    }
  }

  private int call(EntrySession any, int length, List<EntryHandler> connections) {
    ByteBuf output;
    try {
      output = any.pumpMany(input.slice(input.readerIndex(), length), scratch);
    } catch (EnclaveException e) {
      connections.forEach(EntryHandler::abort);
      return connections.size();
    }
    try {
      int done = 0;
      while (output.isReadable()) {
        connections.get(done++).deliver(output.readSlice(output.readInt()));
      }
      return done;
    } catch (Error e) {
      // The enclave has moved on, so a connection that missed its output cannot go on.
      connections.forEach(EntryHandler::abort);
      throw e;
    } finally {
      output.release();
    }
  }

  private int partLength(int at) {
    return Integer.BYTES + input.getInt(at);
  }

  private static ByteBuf direct(int bytes) {
    return Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(bytes));
  }
}

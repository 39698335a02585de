package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.concurrent.FastThreadLocal;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/** One connection's seat in an entry enclave, and the calls that it makes there. */
final class EntrySession {
  private static final SparingLog LOG = new SparingLog(EntrySession.class);

  /** The most that is read ahead from the client. */
  static final int CLIENT_BYTES = 128 << 10;

  /**
   * The most that one call takes. With what it grows to, it fits the buffers that the core keeps
   * between calls; a larger batch would have them allocated anew each time.
   */
  private static final int INPUT_BYTES = 48 << 10;

  private static final int OUTPUT_BYTES = 384 << 10;
  private static final int ZOOKEEPER_CLOSED = 1;

  /** An event loop makes one call at a time, so all its connections share two buffers. */
  private record Buffers(ByteBuf input, ByteBuf output) {}

  private static final FastThreadLocal<Buffers> BUFFERS =
      new FastThreadLocal<>() {
        @Override
        protected Buffers initialValue() {
          return new Buffers(
              Unpooled.directBuffer(INPUT_BYTES, INPUT_BYTES),
              Unpooled.directBuffer(OUTPUT_BYTES, OUTPUT_BYTES));
        }

        @Override
        protected void onRemoval(Buffers buffers) {
          buffers.input.release();
          buffers.output.release();
        }
      };

  private final Entrance entrance;
  private final EnclavePool.Slot slot;
  private boolean open;
  private int id;

  EntrySession(Entrance entrance, EnclavePool.Slot slot) {
    this.entrance = entrance;
    this.slot = slot;
  }

  void open() {
    ByteBuf output =
        call(Op.OPEN, input().writeLong(now()).writeInt(entrance.limits.plaintextFrame()));
    id = output.readInt();
    open = true;
    output.release();
  }

  /**
   * Passes what is ready, up to a bound, through the enclave.
   *
   * @param takeReplies false while the socket has no room for them
   * @return the enclave's output, to be released before this thread's next call
   */
  ByteBuf pump(
      ByteQueue fromClient, ReplyBacklog replies, boolean takeReplies, boolean zooKeeperClosed) {
    ByteBuf input = input().writeInt(id).writeInt(0).writeLong(now());
    boolean withReplies = takeReplies && !replies.isEmpty();
    int room = input.writableBytes() - Integer.BYTES;
    int clientBytes = (int) Math.min(fromClient.bytes(), withReplies ? room / 2 : room);
    fromClient.moveTo(input.writeInt(clientBytes), clientBytes);
    if (withReplies) {
      Count.REPLIES.add(replies.moveTo(input, input.writableBytes()));
      Count.REPLY_BATCHES.add(1);
    }
    if (zooKeeperClosed && replies.isEmpty()) {
      input.setInt(Integer.BYTES, ZOOKEEPER_CLOSED);
    }
    // While this holds the enclave, no other connection's record can overtake this one's.
    synchronized (slot.enclave()) {
      ByteBuf output = call(Op.PUMP, input);
      keepRecord(output);
      return output;
    }
  }

  /** An audit record is the first notice, behind the state and the bytes for both sides. */
  private void keepRecord(ByteBuf output) {
    int at = Integer.BYTES;
    at += Integer.BYTES + output.getInt(at);
    at += Integer.BYTES + output.getInt(at);
    if (at < output.writerIndex() && output.getInt(at) == Notices.TRAIL) {
      entrance.trail.add(output, at + 2 * Integer.BYTES, output.getInt(at + Integer.BYTES));
    }
  }

  void givePage(int number) {
    try {
      slot.enclave().givePage(id, number);
    } catch (EnclaveException e) {
      discard(e);
      throw e;
    }
  }

  /** Wipes the session and gives the seat back. An enclave that does not wipe is destroyed. */
  void close() {
    try {
      if (open) {
        call(Op.CLOSE, input().writeInt(id)).release();
      }
    } catch (EnclaveException e) {
      discard(e);
    } finally {
      entrance.pool.giveBack(slot);
    }
  }

  private ByteBuf call(Op op, ByteBuf input) {
    try {
      return slot.enclave().call(op, input, BUFFERS.get().output);
    } catch (EnclaveException e) {
      if (e.fault() != Fault.EXPIRED) {
        discard(e);
      }
      throw e;
    }
  }

  private void discard(EnclaveException cause) {
    if (entrance.pool.discard(slot)) {
      Count.ENCLAVE_DEATHS.add(1);
      LOG.warn("Replacing an entry enclave; its clients will reconnect. {}", cause.getMessage());
      if (entrance.pool.sharesEnclaves()) {
        entrance.wakeAll();
      }
    }
  }

  private static ByteBuf input() {
    return BUFFERS.get().input.clear();
  }

  private static long now() {
    return System.currentTimeMillis() / 1000;
  }
}

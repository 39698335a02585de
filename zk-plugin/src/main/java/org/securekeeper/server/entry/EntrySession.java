package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.function.Consumer;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/** One connection's slot in an entry enclave, and the calls that it makes there. */
final class EntrySession {
  private static final SparingLog LOG = new SparingLog(EntrySession.class);

  /** The most that is read ahead from the client. */
  static final int CLIENT_BYTES = 128 << 10;

  private static final int ZOOKEEPER_CLOSED = 1;

  /** Room for the input and the output of OPEN and CLOSE. */
  private static final int SMALL_BYTES = 16;

  private final Entrance entrance;
  private final EnclavePool.Slot slot;
  private boolean open;
  private int id;

  EntrySession(Entrance entrance, EnclavePool.Slot slot) {
    this.entrance = entrance;
    this.slot = slot;
  }

  void open() {
    int frame = entrance.limits.plaintextFrame();
    id = callSmall(Op.OPEN, input -> input.writeLong(now()).writeInt(frame));
    open = true;
  }

  long enclaveNumber() {
    return slot.number();
  }

  /**
   * Appends this session's part of a call: what is ready, as far as there is room.
   *
   * @param takeReplies false while the socket has no room for them
   */
  void writePart(
      ByteBuf input,
      ByteQueue fromClient,
      ReplyBacklog replies,
      boolean takeReplies,
      boolean zooKeeperClosed) {
    int start = input.writerIndex();
    input.writeInt(0).writeInt(id).writeInt(0).writeLong(now());
    boolean withReplies = takeReplies && !replies.isEmpty();
    int room = input.writableBytes() - Integer.BYTES;
    int clientBytes = (int) Math.min(fromClient.bytes(), withReplies ? room / 2 : room);
    fromClient.moveTo(input.writeInt(clientBytes), clientBytes);
    if (withReplies) {
      Count.REPLIES.add(replies.moveTo(input, input.writableBytes()));
      Count.REPLY_BATCHES.add(1);
    }
    if (zooKeeperClosed && replies.isEmpty()) {
      input.setInt(start + 2 * Integer.BYTES, ZOOKEEPER_CLOSED);
    }
    input.setInt(start, input.writerIndex() - start - Integer.BYTES);
  }

  /**
   * Passes the parts of any sessions of this one's enclave through it.
   *
   * @return an output for the first part or more, to be released
   */
  ByteBuf pumpMany(ByteBuf parts, ByteBuf scratch) {
    // While this holds the enclave, no other connection's record can overtake these.
    synchronized (slot.enclave()) {
      ByteBuf output = call(Op.PUMP_MANY, parts, scratch);
      for (int at = 0; at < output.writerIndex(); at += Integer.BYTES + output.getInt(at)) {
        keepRecord(output, at);
      }
      return output;
    }
  }

  /** An audit record is a part's first notice, behind the state and the bytes for both sides. */
  private void keepRecord(ByteBuf output, int part) {
    int end = part + Integer.BYTES + output.getInt(part);
    int at = part + 2 * Integer.BYTES;
    at += Integer.BYTES + output.getInt(at);
    at += Integer.BYTES + output.getInt(at);
    if (at < end && output.getInt(at) == Notices.TRAIL) {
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

  /** Wipes the session and gives the slot back. An enclave that does not wipe is destroyed. */
  void close() {
    try {
      if (open) {
        callSmall(Op.CLOSE, input -> input.writeInt(id));
      }
    } catch (EnclaveException e) {
      discard(e);
    } finally {
      entrance.pool.giveBack(slot);
    }
  }

  /** Returns the number that is the output, or 0 if there is none. */
  private int callSmall(Op op, Consumer<ByteBuf> write) {
    ByteBuf both = ByteBufAllocator.DEFAULT.directBuffer(2 * SMALL_BYTES);
    try {
      write.accept(both);
      ByteBuf output = call(op, both, both.slice(SMALL_BYTES, SMALL_BYTES));
      int number = output.isReadable() ? output.readInt() : 0;
      output.release();
      return number;
    } finally {
      both.release();
    }
  }

  private ByteBuf call(Op op, ByteBuf input, ByteBuf scratch) {
    try {
      return slot.enclave().call(op, input, scratch);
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

  private static long now() {
    return System.currentTimeMillis() / 1000;
  }
}

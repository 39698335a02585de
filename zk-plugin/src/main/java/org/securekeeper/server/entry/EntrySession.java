package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.time.Instant;
import java.util.function.Function;
import java.util.function.Supplier;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/** One connection's slot in an entry enclave, and the calls that it makes there. */
final class EntrySession {
  private static final SparingLog LOG = new SparingLog(EntrySession.class);
  private static final int ZOOKEEPER_CLOSED = 1;

  final EnclavePool.Slot slot;
  private final Entrance entrance;
  private final int id;

  /** Gives the slot back if the enclave refuses. */
  EntrySession(Entrance entrance, EnclavePool.Slot slot) {
    this.entrance = entrance;
    this.slot = slot;
    FrameLimits limits = entrance.limits;
    try {
      id =
          watched(
              () ->
                  slot.enclave.call(
                      Op.OPEN,
                      in ->
                          in.writeLong(Instant.now().getEpochSecond())
                              .writeInt(limits.plaintextFrame())
                              .writeInt(limits.multiReadParts()),
                      ByteBuf::readInt));
    } catch (EnclaveException e) {
      entrance.pool.giveBack(slot);
      throw e;
    }
  }

  /** Appends this session's part of a call: what is ready, as far as there is room. */
  void writePart(
      ByteBuf input, ByteBuf fromClient, Replies replies, boolean withReplies, boolean closing) {
    int start = input.writerIndex();
    input.writeInt(0).writeInt(id).writeInt(0).writeLong(System.currentTimeMillis());
    int room = input.writableBytes() - Integer.BYTES;
    int clientBytes = Math.min(fromClient.readableBytes(), withReplies ? room / 2 : room);
    input.writeInt(clientBytes).writeBytes(fromClient, clientBytes);
    if (withReplies) {
      replies.moveTo(input);
    }
    if (closing && replies.isEmpty()) {
      input.setInt(start + 2 * Integer.BYTES, ZOOKEEPER_CLOSED);
    }
    input.setInt(start, input.writerIndex() - start - Integer.BYTES);
  }

  /** Passes the parts of any sessions of this one's enclave through it. */
  int pumpMany(ByteBuf parts, ByteBuf scratch, Function<ByteBuf, Integer> deliver) {
    return watched(() -> slot.enclave.call(Op.PUMP_MANY, parts, scratch, deliver));
  }

  void givePage(int number) {
    watched(() -> slot.enclave.givePage(id, number));
  }

  /** Wipes the session and gives the slot back. An enclave that does not wipe is destroyed. */
  void close() {
    try {
      watched(() -> slot.enclave.call(Op.CLOSE, in -> in.writeInt(id), ByteBuf::readableBytes));
    } catch (EnclaveException destroyed) {
      // That has wiped the session too.
    } finally {
      entrance.pool.giveBack(slot);
    }
  }

  /** An enclave that fails a call is replaced, and its other clients must hear of that. */
  private int watched(Supplier<Integer> call) {
    try {
      return call.get();
    } catch (EnclaveException e) {
      if (e.fault() != Fault.EXPIRED && entrance.pool.discard(slot)) {
        Count.ENCLAVE_DEATHS.add(1);
        LOG.warn("Replacing an entry enclave; its clients will reconnect. {}", e.getMessage());
        entrance.connections.stream().filter(other -> other.uses(slot)).forEach(EntryHandler::wake);
      }
      throw e;
    }
  }
}

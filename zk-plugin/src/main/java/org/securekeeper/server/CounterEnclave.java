package org.securekeeper.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's one enclave outside the pool. It numbers sequential creates while the replica leads,
 * and says whose data this is. It keeps nothing between calls, so a new one can finish any call.
 */
final class CounterEnclave {
  private static final Logger LOG = LoggerFactory.getLogger(CounterEnclave.class);

  /** The stored name and payload of a sequential node. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and ZooKeeper wants an array.
  record Numbered(String chunk, byte[] envelope) {}

  private final Supplier<KeyedEnclave> factory;
  private final LongAdder deaths;
  private @Nullable KeyedEnclave enclave;

  CounterEnclave(Supplier<KeyedEnclave> factory, LongAdder deaths) {
    this.factory = factory;
    this.deaths = deaths;
  }

  Numbered number(int sequence, byte[] pending) {
    ByteBuf output =
        call(
            Op.NUMBER,
            () ->
                KeyedEnclave.input(Integer.BYTES + pending.length)
                    .writeInt(sequence)
                    .writeBytes(pending));
    try {
      String chunk = output.readCharSequence(output.readInt(), UTF_8).toString();
      return new Numbered(chunk, ByteBufUtil.getBytes(output.readSlice(output.readInt())));
    } finally {
      output.release();
    }
  }

  /** Whether this cluster's name key made this name of a child of the root. */
  boolean recognizes(String storedName) {
    byte[] name = storedName.getBytes(UTF_8);
    ByteBuf output = call(Op.RECOGNIZE, () -> KeyedEnclave.input(name.length).writeBytes(name));
    try {
      return output.readInt() == 1;
    } finally {
      output.release();
    }
  }

  private synchronized ByteBuf call(Op op, Supplier<ByteBuf> input) {
    if (enclave != null) {
      try {
        return enclave.call(op, input.get());
      } catch (EnclaveException e) {
        if (isAboutTheInput(e.fault())) {
          throw e;
        }
        LOG.warn("Replacing the counter enclave. {}", e.getMessage());
        deaths.increment();
        enclave.close();
        enclave = null;
      }
    }
    enclave = factory.get();
    return enclave.call(op, input.get());
  }

  private static boolean isAboutTheInput(Fault fault) {
    return fault == Fault.MALFORMED
        || fault == Fault.PENDING
        || fault == Fault.EPOCH
        || fault == Fault.ORDER;
  }
}

package org.securekeeper.server.enclaves;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's one enclave outside the pool. It numbers sequential creates while the replica leads,
 * and says whose data this is. It keeps nothing between calls, so a new one can finish any call.
 */
public final class CounterEnclave {
  private static final Logger LOG = LoggerFactory.getLogger(CounterEnclave.class);
  private static final int SCRATCH_BYTES = 16 << 10;

  /** The stored name and payload of a sequential node, and with the ledger on, a stamp for it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and ZooKeeper wants an array.
  public record Numbered(String chunk, byte[] envelope, byte[] stamp) {}

  private final Supplier<KeyedEnclave> factory;
  private final ByteBuf input = Unpooled.directBuffer();
  private final ByteBuf scratch = Unpooled.directBuffer(SCRATCH_BYTES);
  private @Nullable KeyedEnclave enclave;

  public CounterEnclave(Supplier<KeyedEnclave> factory) {
    this.factory = factory;
  }

  public synchronized Numbered number(int sequence, byte[] pending) {
    input.clear().writeInt(sequence).writeBytes(pending);
    ByteBuf output = call(Op.NUMBER);
    try {
      String chunk = output.readCharSequence(output.readInt(), UTF_8).toString();
      byte[] envelope = ByteBufUtil.getBytes(output.readSlice(output.readInt()));
      return new Numbered(chunk, envelope, ByteBufUtil.getBytes(output));
    } finally {
      output.release();
    }
  }

  /** Whether this cluster's name key made this name of a child of the root. */
  public synchronized boolean recognizes(String storedName) {
    input.clear().writeBytes(storedName.getBytes(UTF_8));
    ByteBuf output = call(Op.RECOGNIZE);
    try {
      return output.readInt() == 1;
    } finally {
      output.release();
    }
  }

  private ByteBuf call(Op op) {
    if (enclave != null) {
      try {
        return enclave.call(op, input, scratch);
      } catch (EnclaveException e) {
        if (isAboutTheInput(e.fault())) {
          throw e;
        }
        LOG.warn("Replacing the counter enclave. {}", e.getMessage());
        Count.ENCLAVE_DEATHS.add(1);
        enclave.close();
        enclave = null;
      }
    }
    enclave = factory.get();
    return enclave.call(op, input, scratch);
  }

  private static boolean isAboutTheInput(Fault fault) {
    return fault == Fault.MALFORMED
        || fault == Fault.PENDING
        || fault == Fault.EPOCH
        || fault == Fault.ORDER;
  }
}

package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.KeyedEnclave;

/** An enclave in the ledger's role. Its id, and so its seat, ends with it. */
final class LedgerEnclave implements AutoCloseable {
  private static final int SCRATCH_BYTES = 256 << 10;

  private final KeyedEnclave enclave;
  private final ByteBuf scratch = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SCRATCH_BYTES));
  final UUID id;

  LedgerEnclave(KeyedEnclave enclave) {
    this.enclave = enclave;
    try {
      id = call(Op.BEGIN, input -> {}, output -> new UUID(output.readLong(), output.readLong()));
    } catch (RuntimeException e) {
      enclave.close();
      throw e;
    }
  }

  byte[] call(Op op, byte[] input) {
    return call(op, buffer -> buffer.writeBytes(input), ByteBufUtil::getBytes);
  }

  byte[] call(Op op) {
    return call(op, new byte[0]);
  }

  synchronized <T> T call(Op op, Consumer<ByteBuf> write, Function<ByteBuf, T> read) {
    ByteBuf input = ByteBufAllocator.DEFAULT.directBuffer();
    try {
      write.accept(input);
      ByteBuf output = enclave.call(op, input, scratch);
      try {
        return read.apply(output);
      } finally {
        output.release();
      }
    } finally {
      input.release();
    }
  }

  @Override
  public void close() {
    enclave.close();
  }
}

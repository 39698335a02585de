package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.KeyedEnclave;

/** An enclave in the ledger's role. Its id, and so its seat, ends with it. */
final class LedgerEnclave implements AutoCloseable {
  private final KeyedEnclave enclave;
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

  <T> T call(Op op, Consumer<ByteBuf> write, Function<ByteBuf, T> read) {
    return enclave.call(op, write, read);
  }

  @Override
  public void close() {
    enclave.close();
  }
}

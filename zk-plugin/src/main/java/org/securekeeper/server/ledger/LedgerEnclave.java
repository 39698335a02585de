package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.net.ProtocolException;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.KeyedEnclave;
import org.securekeeper.server.provision.Statement;

/** An enclave in the ledger's role. Its id, and so its seat, ends with it. */
final class LedgerEnclave implements AutoCloseable {
  private final KeyedEnclave enclave;
  final UUID id;

  /** A ledger makes one export at a time. Take this before its feed's lock. */
  final Object exporting = new Object();

  LedgerEnclave(KeyedEnclave enclave) {
    this.enclave = enclave;
    try {
      id = call(Op.BEGIN, input -> {}, output -> new UUID(output.readLong(), output.readLong()));
    } catch (RuntimeException e) {
      enclave.close();
      throw e;
    }
  }

  private LedgerEnclave(KeyedEnclave enclave, UUID id) {
    this.enclave = enclave;
    this.id = id;
  }

  /** In a guest, lets it outlive this process, unless it is closed. */
  void keep() {
    enclave.keep();
  }

  /** The ledger that an earlier process has kept, which then takes the place of this one. */
  @Nullable LedgerEnclave resumeKept() {
    return enclave.resume() ? new LedgerEnclave(enclave, state().ledger()) : null;
  }

  Statement state() {
    try {
      return Statement.decode(call(Op.STATE));
    } catch (ProtocolException e) {
      throw new IllegalStateException("The enclave is from another build", e);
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

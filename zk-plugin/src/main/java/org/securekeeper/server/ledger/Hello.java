package org.securekeeper.server.ledger;

import java.net.ProtocolException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement;

/**
 * What a replica keeps telling the others.
 *
 * @param serial of its bundle
 * @param ledger the id of its ledger, or zeros
 * @param trying whether it may yet find a state of its own
 * @param statement present while its ledger is level with its tree
 */
record Hello(
    long server,
    long serial,
    UUID ledger,
    boolean trying,
    @Nullable Statement statement,
    List<byte[]> resignations) {
  static final UUID NO_LEDGER = new UUID(0, 0);

  /** The number of the generation that its state is in, or -1. */
  long generation() {
    return statement == null ? -1 : statement.number();
  }

  long committedHeight() {
    return statement == null ? -1 : statement.committed().height();
  }

  /** Whether the others should hear of this without delay. */
  boolean isNewsAfter(Hello last) {
    return !ledger.equals(last.ledger)
        || trying != last.trying
        || generation() != last.generation();
  }

  byte[] encode() {
    return new FieldWriter()
        .i64(server)
        .i64(serial)
        .id(ledger)
        .i32(trying ? 1 : 0)
        .bytes(statement == null ? new byte[0] : statement.signed())
        .list(resignations, FieldWriter::bytes)
        .toBytes();
  }

  /** Leaves what follows the last field to later releases. */
  static Hello decode(byte[] encoded) throws ProtocolException {
    FieldReader in = new FieldReader(encoded);
    return new Hello(
        in.i64(),
        in.i64(),
        in.id(),
        in.i32() != 0,
        statement(in.bytes()),
        in.list(Resignations::read));
  }

  private static @Nullable Statement statement(byte[] signed) throws ProtocolException {
    return signed.length == 0 ? null : Statement.decode(signed);
  }
}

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
 * @param sharesShelf whether it exports a state that is not level, which a replica of protocol 2
 *     does not
 * @param shelved what its saved export holds, while it has no statement
 */
record Hello(
    long server,
    long serial,
    UUID ledger,
    boolean trying,
    @Nullable Statement statement,
    List<byte[]> resignations,
    boolean sharesShelf,
    @Nullable Statement shelved) {
  static final UUID NO_LEDGER = new UUID(0, 0);

  /** The number of the generation that its state is in, or -1. */
  long generation() {
    return statement == null ? -1 : statement.number();
  }

  /** Whether the others should hear of this without delay. */
  boolean isNewsAfter(Hello last) {
    return !ledger.equals(last.ledger)
        || trying != last.trying
        || generation() != last.generation()
        || (shelved == null) != (last.shelved == null);
  }

  byte[] encode() {
    return new FieldWriter()
        .i64(server)
        .i64(serial)
        .id(ledger)
        .i32(trying ? 1 : 0)
        .bytes(signed(statement))
        .list(resignations, FieldWriter::bytes)
        .bytes(signed(shelved))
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
        in.list(Shelf::readResignation),
        in.remaining() > 0,
        in.remaining() > 0 ? statement(in.bytes()) : null);
  }

  private static byte[] signed(@Nullable Statement statement) {
    return statement == null ? new byte[0] : statement.signed();
  }

  private static @Nullable Statement statement(byte[] signed) throws ProtocolException {
    return signed.length == 0 ? null : Statement.decode(signed);
  }
}

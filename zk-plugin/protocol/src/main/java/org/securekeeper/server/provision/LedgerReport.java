package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a replica tells its owner of its ledger. The state is only the host's claim.
 *
 * @param statement empty while the ledger has no state
 */
public record LedgerReport(State state, Optional<Statement> statement) {
  /** Each travels as its place in this list, from 1. */
  public enum State {
    IN_SERVICE,
    WAITING,
    /** The leader admits no write, and asks that the next generation be founded on its ledger. */
    CANDIDATE
  }

  @SuppressWarnings("EnumOrdinal")
  byte[] encode() {
    return new FieldWriter()
        .i32(state.ordinal() + 1)
        .bytes(statement.map(Statement::signed).orElse(new byte[0]))
        .toBytes();
  }

  @SuppressWarnings("EnumOrdinal")
  static Optional<LedgerReport> decode(byte[] encoded) throws ProtocolException {
    if (encoded.length == 0) {
      return Optional.empty();
    }
    FieldReader in = new FieldReader(encoded);
    int state = in.i32();
    byte[] signed = in.bytes();
    in.end();
    if (state < 1 || state > State.values().length) {
      throw new ProtocolException("its ledger is in the unknown state " + state);
    }
    return Optional.of(
        new LedgerReport(
            State.values()[state - 1],
            signed.length == 0 ? Optional.empty() : Optional.of(Statement.decode(signed))));
  }
}

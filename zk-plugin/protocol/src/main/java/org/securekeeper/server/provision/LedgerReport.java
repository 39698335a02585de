package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * What a replica tells its owner of its ledger. The state is only the host's claim.
 *
 * @param statement empty while the ledger has no state
 * @param seats those that a candidate asks for in the next generation, or none
 */
public record LedgerReport(State state, Optional<Statement> statement, List<Seat> seats) {
  private static final int MAX_SEATS = 255;

  /** Each travels as its place in this list, from 1. */
  public enum State {
    IN_SERVICE,
    WAITING,
    /** The leader admits no write, and asks that the next generation be founded on its ledger. */
    CANDIDATE
  }

  public LedgerReport(State state, Optional<Statement> statement) {
    this(state, statement, List.of());
  }

  @SuppressWarnings("EnumOrdinal")
  byte[] encode() {
    return new FieldWriter()
        .i32(state.ordinal() + 1)
        .bytes(statement.map(Statement::signed).orElse(new byte[0]))
        .list(seats, (out, seat) -> seat.write(out))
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
    List<Seat> seats = in.list(Seat::read);
    in.end();
    if (seats.size() > MAX_SEATS) {
      throw new ProtocolException("it asks for more than " + MAX_SEATS + " seats");
    }
    if (state < 1 || state > State.values().length) {
      throw new ProtocolException("its ledger is in the unknown state " + state);
    }
    return Optional.of(
        new LedgerReport(
            State.values()[state - 1],
            signed.length == 0 ? Optional.empty() : Optional.of(Statement.decode(signed)),
            seats));
  }
}

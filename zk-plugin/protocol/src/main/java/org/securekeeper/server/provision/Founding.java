package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.List;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The owner's word on where a generation of the ledger starts. It travels in the bundle.
 *
 * @param parent the id of the generation whose rules hold up to {@code height}
 * @param recovered writes may have been lost, so no session may go on
 * @param witnesses if there are any, each voucher of this generation waits for one of them
 * @param ending the owner asks the hosts to end this generation, so that it can found the next
 */
@SuppressWarnings("ArrayRecordComponent")
public record Founding(
    long number,
    UUID generation,
    UUID parent,
    long height,
    byte[] hash,
    Seat founder,
    boolean recovered,
    List<UUID> witnesses,
    boolean ending) {
  private static final UUID NONE = Statement.NO_GENERATION;

  /** The ledger is required and there is no generation, so nobody is served. */
  public static final Founding PAUSED =
      new Founding(
          0,
          NONE,
          NONE,
          0,
          new byte[Statement.HASH_LENGTH],
          new Seat(0, NONE),
          false,
          List.of(),
          false);

  public boolean isPaused() {
    return number == 0;
  }

  public byte[] encode() {
    FieldWriter out = new FieldWriter().i64(number).id(generation).id(parent).i64(height).raw(hash);
    founder.write(out);
    out.i32(recovered ? 1 : 0);
    if (isExtended()) {
      out.list(witnesses, FieldWriter::id).i32(ending ? 1 : 0);
    }
    return out.toBytes();
  }

  /** Whether it has fields that only the enclaves of an upgraded replica can read. */
  public boolean isExtended() {
    return !witnesses.isEmpty() || ending;
  }

  public Founding ended() {
    return new Founding(
        number, generation, parent, height, hash, founder, recovered, witnesses, true);
  }

  public static Founding decode(byte[] encoded) throws ProtocolException {
    FieldReader in = new FieldReader(encoded);
    Founding founding =
        new Founding(
            in.i64(),
            in.id(),
            in.id(),
            in.i64(),
            in.raw(Statement.HASH_LENGTH),
            Seat.read(in),
            in.i32() != 0,
            in.remaining() == 0 ? List.of() : in.list(FieldReader::id),
            in.remaining() > 0 && in.i32() != 0);
    in.end();
    return founding;
  }
}

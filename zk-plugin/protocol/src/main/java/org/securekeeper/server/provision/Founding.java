package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The owner's word on where a generation of the ledger starts. It travels in the bundle.
 *
 * @param parent the id of the generation whose rules hold up to {@code height}
 * @param recovered writes may have been lost, so no session may go on
 */
@SuppressWarnings("ArrayRecordComponent")
public record Founding(
    long number,
    UUID generation,
    UUID parent,
    long height,
    byte[] hash,
    Seat founder,
    boolean recovered) {
  private static final UUID NONE = Statement.NO_GENERATION;

  /** The ledger is required and there is no generation, so nobody is served. */
  public static final Founding PAUSED =
      new Founding(0, NONE, NONE, 0, new byte[Statement.HASH_LENGTH], new Seat(0, NONE), false);

  public boolean isPaused() {
    return number == 0;
  }

  public byte[] encode() {
    FieldWriter out = new FieldWriter().i64(number).id(generation).id(parent).i64(height).raw(hash);
    founder.write(out);
    return out.i32(recovered ? 1 : 0).toBytes();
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
            in.i32() != 0);
    in.end();
    return founding;
  }
}

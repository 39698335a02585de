package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The owner's word on where a generation of the ledger starts. It travels in the bundle.
 *
 * @param parent the id of the generation whose rules hold up to {@code height}
 * @param seats at least one
 * @param recovered writes may have been lost, so no session may go on
 * @param witnesses if there are any, each voucher of this generation waits for one of them
 * @param ending the owner asks the hosts to end this generation, so that it can found the next
 * @param trustsHosts after a crash, the owner's service takes the hosts' word
 */
@SuppressWarnings("ArrayRecordComponent")
public record Founding(
    long number,
    UUID generation,
    UUID parent,
    long height,
    byte[] hash,
    List<Seat> seats,
    boolean recovered,
    List<UUID> witnesses,
    boolean ending,
    boolean trustsHosts) {
  private static final UUID NONE = Statement.NO_GENERATION;
  private static final int ENDING = 1;
  private static final int TRUSTS_HOSTS = 2;

  /** The ledger is required and there is no generation, so nobody is served. */
  public static final Founding PAUSED =
      new Founding(
          0,
          NONE,
          NONE,
          0,
          new byte[Statement.HASH_LENGTH],
          List.of(new Seat(0, NONE)),
          false,
          List.of(),
          false,
          false);

  public boolean isPaused() {
    return number == 0;
  }

  /** Whether the owner's service goes on by itself after a crash of the majority. */
  public boolean needsNoPerson() {
    return trustsHosts || !witnesses.isEmpty();
  }

  /** The same generation, with other wishes to the hosts. */
  public Founding wishing(boolean end, boolean trust) {
    return new Founding(
        number, generation, parent, height, hash, seats, recovered, witnesses, end, trust);
  }

  public byte[] encode() {
    FieldWriter out = new FieldWriter().i64(number).id(generation).id(parent).i64(height).raw(hash);
    seats.get(0).write(out);
    return out.i32(recovered ? 1 : 0)
        .list(seats.subList(1, seats.size()), (to, seat) -> seat.write(to))
        .list(witnesses, FieldWriter::id)
        .i32((ending ? ENDING : 0) | (trustsHosts ? TRUSTS_HOSTS : 0))
        .toBytes();
  }

  /** An owner's folder of format 3 or 4 has a founding that ends behind {@code recovered}. */
  public static Founding decode(byte[] encoded) throws ProtocolException {
    FieldReader in = new FieldReader(encoded);
    long number = in.i64();
    UUID generation = in.id();
    UUID parent = in.id();
    long height = in.i64();
    byte[] hash = in.raw(Statement.HASH_LENGTH);
    List<Seat> seats = new ArrayList<>(List.of(Seat.read(in)));
    boolean recovered = in.i32() != 0;
    List<UUID> witnesses = List.of();
    int wishes = 0;
    if (in.remaining() > 0) {
      seats.addAll(in.list(Seat::read));
      witnesses = in.list(FieldReader::id);
      wishes = in.i32();
    }
    in.end();
    return new Founding(
        number,
        generation,
        parent,
        height,
        hash,
        List.copyOf(seats),
        recovered,
        witnesses,
        (wishes & ENDING) != 0,
        (wishes & TRUSTS_HOSTS) != 0);
  }
}

package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/** The public facts of the bundle that a replica holds, in the order in which LOAD gives them. */
public record Holding(
    long serial, long issued, long notAfter, int writeEpoch, List<Integer> epochs) {
  public static final Holding NOTHING = new Holding(0, 0, 0, 0, List.of());

  public static Holding read(FieldReader in) throws ProtocolException {
    Holding holding = new Holding(in.i64(), in.i64(), in.i64(), in.i32(), in.integers());
    // Past the year 9999, arithmetic on these would overflow.
    if (holding.serial < 0
        || Math.min(holding.issued, holding.notAfter) < 0
        || Math.max(holding.issued, holding.notAfter) > 253_402_300_799L) {
      throw new ProtocolException("a serial or time is out of range");
    }
    return holding;
  }

  /** Whether it was issued well after this time, so that one of two clocks is or was wrong. */
  public boolean isAheadOf(Instant now) {
    return issued > now.plus(Duration.ofMinutes(5)).getEpochSecond();
  }

  void write(FieldWriter out) {
    out.i64(serial).i64(issued).i64(notAfter).i32(writeEpoch).list(epochs, FieldWriter::i32);
  }
}

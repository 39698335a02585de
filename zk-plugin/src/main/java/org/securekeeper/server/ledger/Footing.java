package org.securekeeper.server.ledger;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;

/**
 * How a replica stands with its owner. A leader that is out of touch asks its peers for theirs,
 * whether the ledger is on or off.
 *
 * @param founding as its bundle has it, or no bytes
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Footing(
    long serial, int writeEpoch, List<Integer> epochs, byte[] founding, boolean hearsOwner) {
  static Footing of(@Nullable Bundle bundle, boolean hearsOwner) {
    Holding held = bundle == null ? Holding.NOTHING : bundle.holding();
    Founding founding = bundle == null ? null : bundle.founding();
    return new Footing(
        held.serial(),
        held.writeEpoch(),
        held.epochs(),
        founding == null ? new byte[0] : founding.encode(),
        hearsOwner);
  }

  /**
   * Whether this replica could make writes count where that leader cannot. A bundle that is merely
   * newer is not worth an election.
   *
   * @param waits whether the leader's ledger is out of service: only a leader asks for a generation
   */
  boolean outdoes(Footing leader, boolean waits) {
    boolean differs =
        !leader.epochs.contains(writeEpoch) || !Arrays.equals(founding, leader.founding);
    return (serial > leader.serial && differs) || (waits && hearsOwner && !leader.hearsOwner);
  }

  byte[] encode() {
    return new FieldWriter()
        .i64(serial)
        .i32(writeEpoch)
        .list(epochs, FieldWriter::i32)
        .bytes(founding)
        .i32(hearsOwner ? 1 : 0)
        .toBytes();
  }

  static Footing decode(byte[] encoded) throws ProtocolException {
    FieldReader in = new FieldReader(encoded);
    return new Footing(in.i64(), in.i32(), in.integers(), in.bytes(), in.i32() != 0);
  }
}

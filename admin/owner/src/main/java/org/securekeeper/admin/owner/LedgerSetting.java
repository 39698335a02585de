package org.securekeeper.admin.owner;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;

/**
 * The owner's switch for the ledger. It travels in the bundle, so no host can change it.
 *
 * @param generations how many were ever founded, so that no number comes twice
 * @param founding the last one, in hex, while the mode is {@code ON}
 * @param since the serial of the first bundle with this mode and founding
 * @param standingOrder whether the service recovers from a crash without a person
 */
record LedgerSetting(
    Mode mode, long generations, String founding, long since, boolean standingOrder) {
  static final LedgerSetting NEVER_ON = new LedgerSetting(Mode.OFF, 0, "", 0, false);

  /** Nobody is served in the two modes between, so no write falls under both rules or neither. */
  enum Mode {
    OFF,
    ENABLING,
    ON,
    DISABLING
  }

  /** What a bundle carries, unless the mode is {@code OFF}. */
  byte[] encoded() {
    return mode == Mode.ON ? HexFormat.of().parseHex(founding) : Founding.PAUSED.encode();
  }

  /** The id of the generation that is in force, or zeros. It follows the founding's number. */
  UUID generation() {
    ByteBuffer fields = ByteBuffer.wrap(encoded());
    return new UUID(fields.getLong(8), fields.getLong(16));
  }

  boolean governs(Statement statement) {
    return mode == Mode.ON && statement.generation().equals(generation());
  }

  LedgerSetting in(Mode next, long serial) {
    return next == mode ? this : new LedgerSetting(next, generations, "", serial, standingOrder);
  }

  LedgerSetting withStandingOrder(boolean given) {
    return new LedgerSetting(mode, generations, founding, since, given);
  }

  /**
   * The next generation starts at the head of this statement, with its ledger in the one seat.
   *
   * @param highestSeen above {@code generations} only in a folder from an old backup
   */
  LedgerSetting foundedOn(Statement statement, boolean recovered, long highestSeen, long serial) {
    Founding next =
        new Founding(
            Math.max(generations, highestSeen) + 1,
            UUID.randomUUID(),
            statement.generation(),
            statement.head().height(),
            statement.head().hash(),
            new Statement.Seat(0, statement.ledger()),
            recovered,
            List.of(),
            false);
    String hex = HexFormat.of().formatHex(next.encode());
    return new LedgerSetting(Mode.ON, next.number(), hex, serial, standingOrder);
  }
}

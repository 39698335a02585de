package org.securekeeper.admin.owner;

import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The owner's switch for the ledger. It travels in the bundle, so no host can change it.
 *
 * @param generations how many were ever founded, so that no number comes twice
 * @param founding the last one, in hex, while the mode is {@code ON}
 * @param since the serial of the first bundle with this mode and founding
 * @param afterCrash null unless the owner has chosen
 * @param promotion a random id, while the generation in force is an {@link Inheritance}
 */
record LedgerSetting(
    Mode mode,
    long generations,
    String founding,
    long since,
    @Nullable AfterCrash afterCrash,
    @Nullable String promotion) {
  static final LedgerSetting NEVER_ON = new LedgerSetting(Mode.OFF, 0, "", 0, null, null);

  /** Nobody is served in the two modes between, so no write falls under both rules or neither. */
  enum Mode {
    OFF,
    ENABLING,
    ON,
    DISABLING
  }

  /** The founding of the generation in force, or the pause. */
  Founding inForce() {
    try {
      return mode == Mode.ON ? Founding.decode(HexFormat.of().parseHex(founding)) : Founding.PAUSED;
    } catch (ProtocolException e) {
      throw new UncheckedIOException("the ledger's founding in owner.json is damaged", e);
    }
  }

  /** What a bundle carries, unless the mode is {@code OFF}. */
  byte[] encoded() {
    Founding it = inForce();
    return it.wishing(it.ending(), afterCrash == AfterCrash.TRUST_HOSTS).encode();
  }

  /** The id of the generation that is in force, or zeros. */
  UUID generation() {
    return inForce().generation();
  }

  boolean governs(Statement statement) {
    return mode == Mode.ON && statement.generation().equals(generation());
  }

  /** Whether the ledger was ever turned on or off. */
  boolean isChosen() {
    return since > 0;
  }

  LedgerSetting in(Mode next, long serial) {
    return next == mode && isChosen()
        ? this
        : new LedgerSetting(next, generations, "", serial, afterCrash, null);
  }

  LedgerSetting with(@Nullable AfterCrash choice) {
    return new LedgerSetting(mode, generations, founding, since, choice, promotion);
  }

  /** As a standby has it once it is promoted. */
  LedgerSetting inherited() {
    String id = mode == Mode.ON ? UUID.randomUUID().toString() : null;
    return new LedgerSetting(mode, generations, founding, since, afterCrash, id);
  }

  /** Asks the hosts to end the generation in force. */
  LedgerSetting ending() {
    return under(inForce().wishing(true, false), since, promotion);
  }

  /**
   * The next generation starts at the head of this statement.
   *
   * @param seats if there are none, the statement's ledger has the only one
   * @param highestSeen above {@code generations} only in a folder from an old backup
   */
  LedgerSetting foundedOn(
      Statement statement,
      List<Seat> seats,
      List<UUID> witnesses,
      boolean recovered,
      long highestSeen,
      long serial) {
    return under(
        new Founding(
            Math.max(generations, highestSeen) + 1,
            UUID.randomUUID(),
            statement.generation(),
            statement.head().height(),
            statement.head().hash(),
            seats.isEmpty() ? List.of(new Seat(0, statement.ledger())) : seats,
            recovered,
            witnesses,
            false,
            false),
        serial,
        null);
  }

  private LedgerSetting under(Founding next, long serial, @Nullable String promotion) {
    String hex = HexFormat.of().formatHex(next.encode());
    return new LedgerSetting(Mode.ON, next.number(), hex, serial, afterCrash, promotion);
  }
}

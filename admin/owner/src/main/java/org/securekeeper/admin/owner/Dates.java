package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Optional;
import org.securekeeper.admin.owner.LedgerSightings.Mark;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.LedgerDate;
import org.securekeeper.server.provision.Statement;

/**
 * Proves how recent a state is. Hosts can deliver Monday's statements on Friday, but cannot commit
 * a nonce before the service has made it. So a state with that nonce has every write that was
 * acknowledged by then.
 */
final class Dates {
  private static final String RECORD = "ledger.date";
  private static final String NONCE = "nonce";

  private final LedgerStore store;

  Dates(LedgerStore store) {
    this.store = store;
  }

  byte[] nonce() {
    return store.keys().sign(label(), new FieldWriter().i64(store.now()).toBytes());
  }

  /**
   * Keeps the latest genuine date.
   *
   * @param shown what the witness has on its disk, from which a restarted ledger can prove the date
   */
  void hear(byte[] signed, Statement shown) throws IOException {
    LedgerDate date = open(signed).filter(it -> it.isIn(shown)).orElse(null);
    if (date != null && open(store.read(RECORD)).filter(it -> !isLater(date, it)).isEmpty()) {
      store.write(RECORD, signed);
    }
    if (date != null && store.keys().isSigned(label(), date.nonce())) {
      new Inheritance(store).hearOfLifeIn(date.generation());
    }
  }

  /** The state has every write that was acknowledged before this time. Empty if none is proved. */
  Optional<Instant> of(Statement state) throws IOException {
    return open(store.read(RECORD))
        .filter(it -> it.isIn(state))
        .map(it -> Instant.ofEpochSecond(ByteBuffer.wrap(it.nonce()).getLong() / 1000));
  }

  private Optional<LedgerDate> open(byte[] signed) {
    Keyset keys = store.keys();
    return LedgerDate.decode(signed)
        .filter(it -> keys.isSigned("date", signed))
        .filter(it -> keys.isSigned(NONCE, it.nonce()) || keys.isSigned(label(), it.nonce()));
  }

  /** No nonce from before a promotion can pass for a later one, whatever the clocks say. */
  private String label() {
    String promotion = store.setting().promotion();
    return promotion == null ? NONCE : NONCE + promotion;
  }

  private static boolean isLater(LedgerDate date, LedgerDate than) {
    return Mark.of(date).isPast(Mark.of(than));
  }
}

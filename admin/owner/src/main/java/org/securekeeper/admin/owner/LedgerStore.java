package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.owner.OwnerFolder.Locked;
import org.securekeeper.server.provision.Note;

/**
 * All that the owner's decisions about the ledger read and write, the clock included, so that a
 * simulation can run them. The setting, keys and replicas may be those of when the store was made.
 */
interface LedgerStore {
  /**
   * A replica's last request. Its time is 0 if there was none, and may be 10 seconds early.
   *
   * @param serves whether it may be serving clients
   */
  record Contact(long at, long serial, boolean serves) {}

  interface Change {
    /** Gets the store as it is under the lock, and the serial that the change would have. */
    LedgerSetting apply(LedgerStore locked, long serial) throws IOException;
  }

  /** In milliseconds, like every time here. */
  long now();

  /** That of the newest bundle. */
  long serial();

  LedgerSetting setting();

  Keyset keys();

  List<String> replicas();

  Contact contact(String replica) throws IOException;

  boolean allUpgraded() throws IOException;

  /** Returns whether the setting has changed. */
  boolean change(String why, Change change) throws IOException;

  /** A named record, or no bytes. Losing one loses nothing that a proof rests on. */
  byte[] read(String name) throws IOException;

  /** No bytes delete the record. */
  void write(String name, byte[] record) throws IOException;

  <T> T locked(Locked<T> action) throws IOException;

  /** This witness's memory, unless it has none. */
  Optional<Note> memory() throws IOException;

  /**
   * Changes this witness's memory in one step, and returns it once it is on the disk. A witness
   * that has no memory starts a blank one, under a new id.
   */
  Note remember(UnaryOperator<Note> change) throws IOException;
}

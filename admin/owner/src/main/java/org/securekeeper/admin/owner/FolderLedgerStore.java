package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.owner.OwnerFolder.Locked;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Protocol;

/** The owner's folder as a {@link LedgerStore}, with one state that was read from it. */
record FolderLedgerStore(OwnerFolder folder, OwnerState state) implements LedgerStore {
  static FolderLedgerStore of(OwnerFolder folder) throws IOException {
    return new FolderLedgerStore(folder, folder.read());
  }

  @Override
  public long now() {
    return Instant.now().toEpochMilli();
  }

  @Override
  public long serial() {
    return state.serial();
  }

  @Override
  public LedgerSetting setting() {
    return state.ledger();
  }

  @Override
  public Keyset keys() {
    return state.keyset();
  }

  @Override
  public List<String> replicas() {
    return state.roster().names();
  }

  @Override
  public Contact contact(String replica) throws IOException {
    Sighting last = folder.sightings().of(replica);
    boolean serves = last.duty().serves() || last.version() != Protocol.VERSION;
    return new Contact(last.seen() * 1000, last.holding().serial(), serves);
  }

  @Override
  public boolean allUpgraded() throws IOException {
    return folder.sightings().allUpgraded(state);
  }

  @Override
  public boolean change(String why, Change change) throws IOException {
    AtomicBoolean changed = new AtomicBoolean();
    folder.update(
        why,
        latest -> {
          try {
            LedgerSetting next =
                change.apply(new FolderLedgerStore(folder, latest), latest.serial() + 1);
            changed.set(!next.equals(latest.ledger()));
            latest.setLedger(next);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    return changed.get();
  }

  @Override
  public byte[] read(String name) throws IOException {
    try {
      return HexFormat.of().parseHex(folder.sightings().text(name).orElse("").strip());
    } catch (IllegalArgumentException damaged) {
      return new byte[0];
    }
  }

  @Override
  public void write(String name, byte[] record) throws IOException {
    if (record.length == 0) {
      folder.sightings().delete(name);
    } else {
      folder.sightings().write(name, HexFormat.of().formatHex(record));
    }
  }

  @Override
  public <T> T locked(Locked<T> action) throws IOException {
    return folder.locked(action);
  }

  @Override
  public Optional<Note> memory() throws IOException {
    return WitnessFile.read(folder.path());
  }

  @Override
  public Note remember(UnaryOperator<Note> change) throws IOException {
    return WitnessFile.update(folder.path(), change);
  }
}

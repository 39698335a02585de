package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.admin.owner.OwnerFolder.Locked;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/** An attestation service that runs the owner's own decisions, with its folder in memory. */
public final class SimulatedOwner {
  /** Whether replicas can reach it. */
  public boolean isUp = true;

  private final Map<String, byte[]> records = new HashMap<>();
  private final Map<String, LedgerStore.Contact> contacts = new HashMap<>();
  private final Store store = new Store();
  private final List<String> replicas;
  private final LongSupplier clock;
  private LedgerSetting setting;
  private Founding founding;
  private long serial = 1;
  private Note memory;

  /** It has asked for the ledger, as {@code init} does. */
  public SimulatedOwner(List<String> replicas, AfterCrash afterCrash, LongSupplier clock)
      throws IOException {
    this.replicas = replicas;
    this.clock = clock;
    setting = LedgerSetting.NEVER_ON.with(afterCrash).in(Mode.ENABLING, serial);
    founding = Founding.decode(setting.encoded());
  }

  public long serial() {
    return serial;
  }

  /** What the next bundle carries. */
  public Founding founding() {
    return founding;
  }

  /** Takes a replica's request, and returns the highest statement that it has seen, or no bytes. */
  public byte[] hear(String replica, long held, LedgerReport report) throws IOException {
    boolean serves = report.state() == LedgerReport.State.IN_SERVICE;
    LedgerSightings sightings = new LedgerSightings(store);
    Optional<Seen> seen = sightings.record(replica, held, report, true);
    if (seen.isPresent()) {
      Generations.decide(store, replica, seen.get());
    }
    contacts.put(replica, new LedgerStore.Contact(store.now(), held, serves));
    return sightings.lastSeen().map(it -> it.statement().signed()).orElse(new byte[0]);
  }

  /** Returns its note as a witness. */
  public byte[] witness(Optional<Statement> statement, List<byte[]> others) throws IOException {
    return new Witness(store).answer(statement, others);
  }

  /** A person runs {@code ledger recover}. Returns whether the command did anything. */
  public boolean recover(boolean acceptLoss) throws IOException {
    try {
      Recovery recovery = Recovery.offered(store);
      if (recovery.losesCommits() && !acceptLoss) {
        return false;
      }
      recovery.carryOut();
      return true;
    } catch (CommandException nobodyWaits) {
      return false;
    }
  }

  private final class Store implements LedgerStore {
    @Override
    public long now() {
      return clock.getAsLong();
    }

    @Override
    public LedgerSetting setting() {
      return setting;
    }

    @Override
    public long serial() {
      return serial;
    }

    @Override
    public Keyset keys() {
      return SimulatedBundles.KEYS;
    }

    @Override
    public List<String> replicas() {
      return replicas;
    }

    @Override
    public Contact contact(String replica) {
      return contacts.getOrDefault(replica, new Contact(0, 0, false));
    }

    @Override
    public boolean allUpgraded() {
      return true;
    }

    @Override
    public boolean change(String why, Change change) throws IOException {
      LedgerSetting next = change.apply(this, serial + 1);
      if (next.equals(setting)) {
        return false;
      }
      setting = next;
      founding = Founding.decode(next.encoded());
      serial++;
      return true;
    }

    @Override
    public byte[] read(String name) {
      return records.getOrDefault(name, new byte[0]);
    }

    @Override
    public void write(String name, byte[] record) {
      records.put(name, record);
    }

    @Override
    public <T> T locked(Locked<T> action) throws IOException {
      return action.run();
    }

    @Override
    public Optional<Note> memory() {
      return Optional.ofNullable(memory);
    }

    @Override
    public Note remember(UnaryOperator<Note> change) {
      Note blank = Note.withoutHead(UUID.randomUUID(), 0, Statement.NO_GENERATION);
      memory = change.apply(memory == null ? blank : memory);
      return memory;
    }
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;

/** What the owner's work on data needs to know of the ledger's generations. */
public final class LedgerHistory {
  private static final String RESTORED = "restore.zxid";

  /** A generation that starts on the owner's own state, and counts once it is adopted. */
  public static final class Start {
    private final OwnerFolder folder;
    private final long serial;
    private final LedgerSetting next;

    private Start(OwnerFolder folder, long serial, LedgerSetting next) {
      this.folder = folder;
      this.serial = serial;
      this.next = next;
    }

    public byte[] founding() {
      return next.encoded();
    }

    /** Call this inside {@link OwnerFolder#update}. */
    public void adopt(OwnerState state) {
      if (state.serial() != serial) {
        throw new CommandException(
            "The owner's folder changed meanwhile, and nothing was done. Run this again.");
      }
      Founding last = state.ledger().inForce();
      if (!last.witnesses().isEmpty()) {
        // Or hosts that keep their old bundle could go on acknowledging writes.
        try {
          new Witness(new FolderLedgerStore(folder, state)).close(last.number(), last.generation());
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      state.setLedger(next);
    }
  }

  private LedgerHistory() {}

  /** The founding of the generation in force, if there is one. */
  public static Optional<byte[]> founding(OwnerState state) {
    return Optional.of(state.ledger()).filter(it -> it.mode() == Mode.ON).map(it -> it.encoded());
  }

  /** Whether new data needs a state of the ledger's with it. */
  public static boolean isWanted(OwnerState state) {
    return state.ledger().mode() == Mode.ON || state.ledger().mode() == Mode.ENABLING;
  }

  public static boolean isInForce(OwnerState state, Statement statement) {
    return state.ledger().governs(statement);
  }

  /** Whether the owner knows of commits that this state may lack. */
  public static boolean isBehind(OwnerFolder folder, Statement statement) throws IOException {
    Seen offered = new Seen(0, 0, 0, State.CANDIDATE, statement, List.of(), false);
    return Offer.of(new FolderLedgerStore(folder, folder.read()), offered).losesCommits();
  }

  /** The highest zxid that a ledger has stated to the owner, or that a restore has started at. */
  public static long highestZxid(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    LedgerSightings sightings = new LedgerSightings(folder, state);
    long highest =
        folder
            .sightings()
            .text(RESTORED)
            .map(String::strip)
            .filter(it -> it.matches("[0-7][0-9a-f]{15}"))
            .map(it -> Long.parseLong(it, 16))
            .orElse(0L);
    highest =
        Math.max(highest, sightings.lastSeen().map(it -> it.statement().head().zxid()).orElse(0L));
    for (String name : state.roster().names()) {
      highest =
          Math.max(highest, sightings.of(name).map(it -> it.statement().head().zxid()).orElse(0L));
    }
    return highest;
  }

  public static void noteRestore(OwnerFolder folder, long zxid) throws IOException {
    folder.sightings().write(RESTORED, "%016x".formatted(zxid));
  }

  /** Plans the next generation on a state that the owner has planted. No session goes on in it. */
  public static Start startOn(OwnerFolder folder, Statement planted) throws IOException {
    OwnerState state = folder.read();
    long highestSeen = new LedgerSightings(folder, state).highest().number();
    return new Start(
        folder,
        state.serial(),
        state
            .ledger()
            .foundedOn(planted, List.of(), List.of(), true, highestSeen, state.serial() + 1));
  }
}

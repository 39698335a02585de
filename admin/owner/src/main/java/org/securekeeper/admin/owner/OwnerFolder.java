package org.securekeeper.admin.owner;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.PrivateFiles;

/**
 * The owner's folder. All that matters is in one file, which each change replaces in one step, so
 * readers need no lock and a crash leaves either the old state or the new.
 */
public final class OwnerFolder {
  private static final String STATE = "owner.json";
  private static final String LOCK = "lock";

  /** A file lock keeps out other processes only. */
  private static final Object THIS_PROCESS = new Object();

  interface Locked<T> {
    T run() throws IOException;
  }

  private final Path path;
  private final StateFile format;

  private OwnerFolder(Path path, StateFile format) {
    this.path = path;
    this.format = format;
  }

  public static boolean exists(Path path) {
    return Files.exists(path.resolve(STATE));
  }

  /**
   * Makes a new cluster's secrets in a folder that is missing or empty.
   *
   * @param hardware whether keys go to SGX or Nitro hardware only
   * @param setup changes that the first state already has
   */
  public static OwnerFolder init(
      Path path, boolean hardware, @Nullable String passphrase, Consumer<OwnerState> setup)
      throws IOException {
    requireUnused(path);
    OwnerState state = OwnerState.generate(hardware);
    setup.accept(state);
    if (!state.hasChosenLedger()) {
      state.enableLedger();
    }
    OwnerFolder folder = protectedBy(path, passphrase);
    PrivateFiles.createFolder(path);
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
    return folder.locked(
        () -> {
          requireUnused(path);
          folder.store(state, "init");
          return folder;
        });
  }

  /** Opens a folder that has no passphrase, or whose passphrase is in the environment. */
  public static OwnerFolder open(Path path) throws IOException {
    return open(path, () -> Passphrase.require(null, path));
  }

  /** Asks for the passphrase only if the folder has one. */
  public static OwnerFolder open(Path path, Supplier<String> passphrase) throws IOException {
    if (Files.isDirectory(path) && !Files.isExecutable(path)) {
      throw new CommandException(path + " belongs to another user. Run the command as that user.");
    }
    if (!exists(path)) {
      throw new CommandException(
          path
              + " is not an owner's folder: it has no "
              + STATE
              + ". 'securekeeper init' makes one.");
    }
    Path file = path.resolve(STATE);
    byte[] content = Files.readAllBytes(file);
    OwnerFolder folder = new OwnerFolder(path, StateFile.unlock(file, content, passphrase));
    folder.decode(content);
    return folder;
  }

  public Path path() {
    return path;
  }

  /** A private copy of the state as it is now. */
  public OwnerState read() throws IOException {
    return decode(content());
  }

  /**
   * Applies an edit under the folder's lock, and raises the serial unless nothing has changed. If
   * it takes a right away, a rotation begins, which the attestation service or a {@link Rollout}
   * finishes. If {@code edit} throws, the folder stays as it was.
   *
   * @param what a few words for the owner's log
   * @return the state afterwards
   */
  public OwnerState update(String what, Consumer<OwnerState> edit) throws IOException {
    return change(what, edit::accept).state();
  }

  /** What an edit would change, a line each. Nothing is saved. */
  public List<String> preview(Consumer<OwnerState> edit) throws IOException {
    OwnerState state = read();
    edit.accept(state);
    return new Change(read(), state).lines();
  }

  interface Edit {
    void apply(OwnerState state) throws IOException;
  }

  /** The state after an edit, and what that has changed. */
  record Changed(OwnerState state, List<String> lines) {}

  /** Every edit comes through here. */
  Changed change(String what, Edit edit) throws IOException {
    return locked(
        () -> {
          OwnerState before = read();
          OwnerState state = read();
          edit.apply(state);
          Change change = new Change(before, state);
          // In the same step, so that no bundle holds both the new epoch and the old rights.
          if (change.takesRightsAway()) {
            Rotation.begin(this, state);
          }
          if (!StateFile.snapshot(state).equals(StateFile.snapshot(before))) {
            store(state.following(before), what);
          }
          for (String gone : Change.less(before.roster().names(), state.roster().names())) {
            sightings().forget(gone);
          }
          return new Changed(state, change.lines());
        });
  }

  /** Raises the serial, even if the edit changes nothing, and even in a standby. */
  void advance(String what, Consumer<OwnerState> edit) throws IOException {
    locked(
        () -> {
          OwnerState state = read();
          edit.accept(state.following(state));
          write(state, what);
          return state;
        });
  }

  /** Goes on from {@code judged} with a serial past another history's, and forgets both. */
  void restartHistory(OwnerState judged, long otherSerial, Edit edit) throws IOException {
    locked(
        () -> {
          OwnerState state = read();
          if (!state.hash().equals(judged.hash())) {
            throw new CommandException(
                "Another command changed the folder meanwhile. Run this one again.");
          }
          state.setPlaceInHistory(Math.max(state.serial(), otherSerial), List.of());
          edit.apply(state);
          state.setPlaceInHistory(state.serial() + 1, List.of());
          store(state, "history overrule");
          return state;
        });
  }

  /** This object, like every other that has the folder open, cannot read it afterwards. */
  public void changePassphrase(@Nullable String passphrase) throws IOException {
    OwnerFolder renewed = protectedBy(path, passphrase);
    locked(
        () -> {
          renewed.store(read(), "keys passphrase");
          return renewed;
        });
  }

  public Path stateFile() {
    return path.resolve(STATE);
  }

  /** One line of JSON for each change and decision. */
  public Path logFile() {
    return path.resolve("audit.log");
  }

  /** The numbers of the owner's log's lines that follow an edit or a gap. */
  public List<Long> logBreaks() throws IOException {
    return log().breaks();
  }

  byte[] content() throws IOException {
    return Files.readAllBytes(stateFile());
  }

  OwnerState decode(byte[] content) {
    return format.decode(content);
  }

  OwnerLog log() {
    return new OwnerLog(logFile());
  }

  Sightings sightings() {
    return new Sightings(path.resolve("replicas"));
  }

  Receipts receipts() {
    return new Receipts(path.resolve(Receipts.FOLDER));
  }

  /** Not reentrant. The system drops the lock when a process dies, so none is ever stale. */
  <T> T locked(Locked<T> action) throws IOException {
    requireOwnUser();
    synchronized (THIS_PROCESS) {
      try (FileChannel lock = openPrivately(path.resolve(LOCK), WRITE)) {
        lock.lock();
        return action.run();
      }
    }
  }

  static FileChannel openPrivately(Path file, OpenOption... modes) throws IOException {
    return FileChannel.open(
        file,
        Stream.concat(Stream.of(CREATE), Stream.of(modes)).collect(Collectors.toSet()),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  private static OwnerFolder protectedBy(Path path, @Nullable String passphrase) {
    PassphraseKey key = passphrase == null ? null : PassphraseKey.create(passphrase);
    return new OwnerFolder(path, new StateFile(path.resolve(STATE), key));
  }

  /** A file that root writes here would lock out the user who runs the attestation service. */
  private void requireOwnUser() throws IOException {
    if (exists(path)
        && new UnixSystem().getUid() == 0
        && !Files.getAttribute(stateFile(), "unix:uid").equals(0)) {
      throw new CommandException(
          "%s belongs to %s. Run the command as that user, not as root."
              .formatted(stateFile(), Files.getOwner(stateFile()).getName()));
    }
  }

  private void store(OwnerState state, String what) throws IOException {
    if (Standby.is(this)) {
      throw new CommandException(
          path
              + " is a standby, which makes no change. Use the first folder or, if that is lost, run 'securekeeper standby promote'.");
    }
    write(state, what);
  }

  /** Only under the lock. Unlike a change, this is open to a standby. */
  void write(OwnerState state, String what) throws IOException {
    PrivateFiles.deleteDrafts(stateFile());
    // The log comes first, so that no change escapes it. After a crash a serial may appear twice.
    log()
        .append("change", what, Map.of("serial", state.serial(), "hash", History.of(state).head()));
    PrivateFiles.write(stateFile(), format.encode(state));
    // The receipt comes last, or a crash would leave proof of a state that never was.
    receipts().advanceTo(state);
  }

  public static void requireUnused(Path path) throws IOException {
    if (exists(path)) {
      throw new CommandException(
          path
              + " already holds a cluster's secrets, and init never overwrites. Choose another folder.");
    }
    if (Files.notExists(path)) {
      return;
    }
    if (!Files.isDirectory(path)) {
      throw new CommandException(path + " is a file. Choose a new or empty folder.");
    }
    try (Stream<Path> files = Files.list(path)) {
      if (!files.allMatch(OwnerFolder::isLeftByInit)) {
        throw new CommandException(path + " is not empty. Choose a new or empty folder.");
      }
    }
  }

  private static boolean isLeftByInit(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.equals(LOCK)
        || (name.startsWith("." + STATE) && name.endsWith(PrivateFiles.UNFINISHED))
        || (name.equals("audit.log") && Files.exists(file.resolveSibling(LOCK)));
  }

  boolean hasPassphrase() {
    return format.isEncrypted();
  }
}

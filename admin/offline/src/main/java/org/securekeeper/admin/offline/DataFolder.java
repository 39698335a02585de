package org.securekeeper.admin.offline;

import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.apache.zookeeper.server.persistence.FileTxnLog;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.server.backup.DataFiles;

/** A ZooKeeper data folder of version 3.4 to 3.9, plain or encrypted. It is only ever read. */
public final class DataFolder {
  static final String VERSION_FOLDER = DataFiles.VERSION_FOLDER;
  static final String CURRENT_EPOCH = "currentEpoch";
  static final String ACCEPTED_EPOCH = "acceptedEpoch";

  private final Path dataDir;
  private final Path logDir;

  private DataFolder(Path dataDir, Path logDir) {
    this.dataDir = dataDir;
    this.logDir = logDir;
  }

  /** A {@code dataDir} that holds its log too. */
  public static DataFolder at(Path dataDir) {
    return at(dataDir, dataDir);
  }

  /** A {@code dataDir} and its {@code dataLogDir}. Each may be given as its {@code version-2}. */
  public static DataFolder at(Path dataDir, Path logDir) {
    return new DataFolder(dataDir, logDir);
  }

  /**
   * Loads the newest snapshot that parses and replays the log behind it, as a server would.
   *
   * @throws CommandException if there is no such snapshot, and no log from the first transaction on
   */
  public FolderState read() throws IOException {
    List<SnapshotFile> snapshots = snapshots();
    if (snapshots.isEmpty()) {
      FolderState state = new FolderState();
      state.notes.add(dataDir + " holds no snapshot, so its log is replayed from an empty tree");
      replay(state, 0);
      return state;
    }
    List<String> faults = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    for (int i = snapshots.size() - 1; i >= 0; i--) {
      SnapshotFile snapshot = snapshots.get(i);
      FolderState state = new FolderState();
      long seen;
      try {
        seen = snapshot.load(state);
      } catch (FileSystemException e) {
        throw e;
      } catch (EOFException e) {
        // A crash leaves such a file. If the log does not make up for it, replay reports that.
        notes.add(snapshot.path() + " is unfinished");
        continue;
      } catch (IOException e) {
        faults.add(snapshot.path() + " is damaged");
        continue;
      }
      state.faults.addAll(faults);
      state.notes.addAll(notes);
      replay(state, Math.max(seen, snapshots.get(snapshots.size() - 1).zxid()));
      return state;
    }
    faults.addAll(notes);
    throw new CommandException(
        "No snapshot can be read: %s. Use another replica's folder or another backup."
            .formatted(String.join("; ", faults)));
  }

  private void replay(FolderState state, long expected) throws IOException {
    Replay replay = new Replay(state);
    for (LogFile log : logsAfter(state.zxid())) {
      log.read(replay, state.faults);
    }
    // A counter of zero marks the start of an epoch, which no log holds.
    if (state.zxid() < expected && ZxidUtils.getCounterFromZxid(expected) != 0) {
      state.faults.add(
          "the log ends at zxid 0x%x, but a snapshot had seen 0x%x"
              .formatted(state.zxid(), expected));
    }
    // A server would answer for such a node, so it must not escape a check that walks the tree.
    long orphans = state.size() - StreamSupport.stream(state.spliterator(), false).count();
    state.hasOrphans = orphans != 0;
    if (state.hasOrphans) {
      state.faults.add(orphans + " nodes cannot be reached from the root");
    }
  }

  /** The last zxid, found without building the tree. */
  long lastZxid() throws IOException {
    AtomicLong last =
        new AtomicLong(snapshots().stream().mapToLong(SnapshotFile::zxid).max().orElse(0));
    readLog(last.get(), txn -> last.accumulateAndGet(txn.zxid(), Math::max));
    return last.get();
  }

  /** The number in one of the epoch files, or 0 where a standalone server has written none. */
  long epoch(String name) throws IOException {
    Path file = versionFolder(dataDir).resolve(name);
    try {
      return Files.exists(file) ? Long.parseLong(Files.readString(file).strip()) : 0;
    } catch (NumberFormatException | CharacterCodingException e) {
      throw new CommandException(
          file + " does not hold a number. Use another replica's folder.", e);
    }
  }

  /** Whether a log should be here and is not, as when {@code dataLogDir} was overlooked. */
  boolean lacksLog() throws IOException {
    List<SnapshotFile> snapshots = snapshots();
    if (!logsAfter(0).isEmpty()) {
      return false;
    }
    try {
      return snapshots.get(snapshots.size() - 1).databaseId()
          != SnapshotWriter.databaseId(epoch(CURRENT_EPOCH));
    } catch (IOException damaged) {
      // Reading the folder reports the damage, which is the more useful message.
      return false;
    }
  }

  /** Passes on the transactions of every log that can have one after {@code zxid}. */
  void readLog(long zxid, Consumer<Transaction> sink) throws IOException {
    for (LogFile log : logsAfter(zxid)) {
      log.read(sink, new ArrayList<>());
    }
  }

  /** Where a server would find one of the ledger's files, whether or not it is there. */
  Path ledgerFile(String name) {
    Path files = versionFolder(dataDir).toAbsolutePath().normalize();
    Path owners = files.resolve(DataFiles.LEDGER_PREFIX + name);
    return Files.exists(owners)
        ? owners
        : files.resolveSibling(DataFiles.LEDGER_FOLDER).resolve(name);
  }

  Path dataDir() {
    return dataDir;
  }

  /** Changes when a server writes a transaction. */
  String fingerprint() throws IOException {
    StringBuilder files = new StringBuilder();
    for (LogFile log : logsAfter(0)) {
      files.append(log.path()).append(Files.getLastModifiedTime(log.path()));
    }
    return files.toString();
  }

  private List<SnapshotFile> snapshots() throws IOException {
    List<SnapshotFile> snapshots = list(dataDir, FileSnap.SNAPSHOT_FILE_PREFIX, SnapshotFile::new);
    if (snapshots.isEmpty() && !hasWholeLog()) {
      throw new CommandException(
          "%s holds no snapshot, and no log that starts from an empty tree. Give the folder that zoo.cfg names as dataDir."
              .formatted(dataDir));
    }
    snapshots.sort(Comparator.comparingLong(SnapshotFile::zxid));
    return snapshots;
  }

  /**
   * A quiet server of version 3.4 never takes a snapshot. Its log then starts with the first
   * transaction of a standalone server or of an ensemble. Where a digest shows that the tree was
   * not empty then, the snapshot is in another folder.
   */
  private boolean hasWholeLog() throws IOException {
    List<LogFile> logs = logsAfter(0);
    if (logs.isEmpty() || !List.of(1L, ZxidUtils.makeZxid(1, 1)).contains(logs.get(0).zxid())) {
      return false;
    }
    AtomicReference<Transaction> first = new AtomicReference<>();
    logs.get(0).read(each -> first.compareAndSet(null, each), new ArrayList<>());
    Transaction found = first.get();
    return found != null && found.applyTo(new FolderState());
  }

  /** The logs that can hold a transaction after {@code zxid}, oldest first. */
  private List<LogFile> logsAfter(long zxid) throws IOException {
    List<LogFile> logs = list(logDir, FileTxnLog.LOG_FILE_PREFIX, LogFile::new);
    logs.sort(Comparator.comparingLong(LogFile::zxid));
    int first = 0;
    while (first + 1 < logs.size() && logs.get(first + 1).zxid() <= zxid) {
      first++;
    }
    return logs.subList(first, logs.size());
  }

  private static <T> List<T> list(Path folder, String prefix, BiFunction<Path, Long, T> make)
      throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new CommandException(folder + " is not a folder. Check the path.");
    }
    List<T> found = new ArrayList<>();
    try (Stream<Path> files = Files.list(versionFolder(folder))) {
      for (Path file : files.sorted().toList()) {
        // ZooKeeper's own rule, so that no file that a server would load is overlooked.
        long zxid = Util.getZxidFromName(file.getFileName().toString(), prefix);
        if (zxid >= 0) {
          found.add(make.apply(file, zxid));
        }
      }
    }
    return found;
  }

  private static Path versionFolder(Path folder) {
    Path inner = folder.resolve(VERSION_FOLDER);
    return Files.isDirectory(inner) ? inner : folder;
  }
}

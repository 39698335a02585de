package org.securekeeper.server.backup;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.securekeeper.base.PrivateFiles;

/** Puts in place what the owner has written for this replica. A crash at any step loses nothing. */
public final class DataFiles {
  public static final String VERSION_FOLDER = "version-2";

  /**
   * The owner writes the ledger's files beside the snapshot, with this before their names. So
   * whoever copies the one folder has them all.
   */
  public static final String LEDGER_PREFIX = "ledger-";

  public static final String LEDGER_FOLDER = "ledger";
  public static final String EXPORT = "export";
  public static final String RESIGNATIONS = "resignations";

  private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9.-]{0,63}");
  private static final int MAX_PIECE = 1 << 20;

  private final Path dataDir;
  private final Path logDir;

  /** Holds a whole restore until the next start, and then stays as its mark. */
  private final Path restored;

  public DataFiles(Path dataDir, Path logDir) {
    this.dataDir = dataDir;
    this.logDir = logDir;
    restored = dataDir.resolve("restored");
  }

  /** Call this before ZooKeeper or the ledger opens a file. */
  public void install() throws IOException {
    Path files = dataDir.resolve(VERSION_FOLDER);
    FileUtils.deleteDirectory(unfinished().toFile());
    if (Files.exists(restored.resolve(VERSION_FOLDER))) {
      FileUtils.deleteDirectory(logDir.resolve(VERSION_FOLDER).toFile());
      FileUtils.deleteDirectory(files.toFile());
      Files.move(restored.resolve(VERSION_FOLDER), files, ATOMIC_MOVE);
    }
    Path ledger = dataDir.resolve(LEDGER_FOLDER);
    if (Files.exists(files.resolve(LEDGER_PREFIX + RESIGNATIONS))) {
      FileUtils.deleteDirectory(ledger.toFile());
    }
    for (String name : List.of(RESIGNATIONS, EXPORT)) {
      if (Files.exists(files.resolve(LEDGER_PREFIX + name))) {
        PrivateFiles.createFolder(ledger);
        Files.move(files.resolve(LEDGER_PREFIX + name), ledger.resolve(name), ATOMIC_MOVE);
      }
    }
  }

  /** Whether the data is that of a restore, and nothing has been logged since. */
  boolean isUnusedRestore() {
    File[] logs =
        logDir.resolve(VERSION_FOLDER).toFile().listFiles((in, name) -> name.startsWith("log."));
    return Files.exists(restored) && logs != null && logs.length == 0;
  }

  /** A file for a backup's export, which the next start removes if a crash leaves it. */
  Path scratchFile() throws IOException {
    PrivateFiles.createFolder(unfinished());
    return Files.createTempFile(unfinished(), EXPORT, "");
  }

  /** Takes files onto the disk, where they count for nothing until {@link #commit}. */
  void receive(DataInputStream in) throws IOException {
    discard();
    PrivateFiles.createFolder(received());
    for (String name = in.readUTF(); !name.isEmpty(); name = in.readUTF()) {
      if (!NAME.matcher(name).matches()) {
        throw new ProtocolException("a file's name is not a plain one");
      }
      try (FileOutputStream file = new FileOutputStream(received().resolve(name).toFile())) {
        byte[] piece = new byte[MAX_PIECE];
        for (int length = in.readInt(); length > 0; length = in.readInt()) {
          in.readFully(piece, 0, length);
          file.write(piece, 0, length);
        }
        file.getFD().sync();
      }
    }
    PrivateFiles.force(received());
  }

  void commit() throws IOException {
    PrivateFiles.createFolder(restored);
    Files.move(received(), restored.resolve(VERSION_FOLDER), ATOMIC_MOVE);
    PrivateFiles.force(restored);
    PrivateFiles.force(dataDir);
  }

  void discard() throws IOException {
    FileUtils.deleteDirectory(received().toFile());
  }

  private Path unfinished() {
    return dataDir.resolve("transfer" + PrivateFiles.UNFINISHED);
  }

  private Path received() {
    return unfinished().resolve(VERSION_FOLDER);
  }
}

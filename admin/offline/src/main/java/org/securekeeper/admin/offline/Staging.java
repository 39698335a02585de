package org.securekeeper.admin.offline;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.PrivateFiles;

/**
 * A migration's result while it is written. It lies inside the target, which may be a mount point,
 * under a name that ZooKeeper ignores, and gets its real name in one step.
 */
final class Staging implements AutoCloseable {
  private static final String NAME = "migration-unfinished";

  /** The last step before the result appears. */
  interface Commit {
    void run() throws IOException;
  }

  private final Path target;
  private final Path folder;
  private final boolean madeTarget;
  private final Thread onSignal = new Thread(this::discardQuietly);
  private boolean settled;

  private Staging(Path target, boolean madeTarget) {
    this.target = target;
    this.folder = target.resolve(NAME);
    this.madeTarget = madeTarget;
  }

  /** Refuses a target that holds anything, or whose making would change a source. */
  static void check(Path target, List<Path> sources) throws IOException {
    Path real = realPath(target);
    for (Path source : sources) {
      if (Files.exists(source) && real.startsWith(source.toRealPath())) {
        throw new CommandException(
            "%s lies in the source %s. Give --to a folder elsewhere.".formatted(target, source));
      }
    }
    if (!Files.exists(target)) {
      return;
    }
    if (!Files.isDirectory(target)) {
      throw new CommandException(target + " is a file. Give --to a new or empty folder.");
    }
    if (Files.exists(target.resolve(NAME))) {
      throw new CommandException(
          "%s is not empty: a migration is running or was killed. If it was killed, delete %s."
              .formatted(target, target.resolve(NAME)));
    }
    try (Stream<Path> files = Files.list(target)) {
      if (files.anyMatch(file -> !file.endsWith("lost+found"))) {
        throw new CommandException(target + " is not empty. Give --to a new or empty folder.");
      }
    }
  }

  static Staging in(Path target) throws IOException {
    // Again, as reading the source may have taken minutes.
    check(target, List.of());
    Staging staging = new Staging(target, !Files.exists(target));
    Files.createDirectories(target);
    // After `migrate decrypt` it holds plaintext.
    Files.createDirectory(
        staging.folder,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Runtime.getRuntime().addShutdownHook(staging.onSignal);
    return staging;
  }

  OutputStream file(String name) throws IOException {
    return new BufferedOutputStream(Files.newOutputStream(folder.resolve(name)));
  }

  /** Forces the files to disk, runs {@code commit} and shows the result. Ctrl-C waits for it. */
  synchronized void publish(Commit commit) throws IOException {
    if (settled) {
      throw new CommandException("Interrupted. Nothing was changed.");
    }
    for (Path file : files()) {
      PrivateFiles.force(file);
    }
    PrivateFiles.force(folder);
    commit.run();
    Files.move(folder, target.resolve(DataFolder.VERSION_FOLDER), ATOMIC_MOVE);
    settled = true;
    PrivateFiles.force(target);
  }

  @Override
  public void close() throws IOException {
    discard();
    try {
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException exiting) {
      // The hook is running, and finds nothing left to do.
    }
  }

  private synchronized void discard() throws IOException {
    if (settled) {
      return;
    }
    settled = true;
    for (Path file : files()) {
      Files.delete(file);
    }
    Files.delete(folder);
    if (madeTarget) {
      Files.delete(target);
    }
  }

  private void discardQuietly() {
    try {
      discard();
    } catch (IOException e) {
      System.err.println("Could not remove " + folder + ". Delete it before the next run.");
    }
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }

  /** Resolves links in as much of the path as exists. */
  private static Path realPath(Path path) throws IOException {
    Path absolute = path.toAbsolutePath();
    Path parent = absolute.getParent();
    return Files.exists(absolute) || parent == null
        ? absolute.toRealPath()
        : realPath(parent).resolve(absolute.getFileName()).normalize();
  }
}

package org.securekeeper.admin.dev;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.Reader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.enclave.Backend;

/** A local cluster's folder, which one process at a time holds. */
final class ClusterFolder implements AutoCloseable {
  static final String CONNECT = "connect";
  static final String CLIENT = "client";

  private static final String MARKER = "cluster.properties";
  private static final String LOCK = "cluster.lock";
  private static final String FORMAT = "1";

  /** A file lock belongs to the process, and closing any channel to the file would drop it. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  /** What a folder remembers of its last run. */
  record Shape(String kind, int replicas, int observers, int firstPort, Backend backend) {}

  private final Path dir;
  private final FileChannel lock;

  private ClusterFolder(Path dir, FileChannel lock) {
    this.dir = dir;
    this.lock = lock;
  }

  /** Empty for a folder that is missing or empty. Fails for one that holds something else. */
  static Optional<Shape> read(Path dir) throws IOException {
    if (Files.notExists(dir)) {
      return Optional.empty();
    }
    if (!Files.isDirectory(dir)) {
      throw new CommandException(dir + " is not a folder. Choose another with --dir.");
    }
    if (Files.exists(dir.resolve(MARKER))) {
      return Optional.of(parse(dir.resolve(MARKER)));
    }
    try (Stream<Path> entries = Files.list(dir)) {
      if (entries.allMatch(ClusterFolder::isHarmless)) {
        return Optional.empty();
      }
    }
    throw new CommandException(
        dir
            + " holds files that are not a local cluster's. Choose a new or empty folder with --dir.");
  }

  /** Creates the folder if it is missing. */
  static ClusterFolder lock(Path dir) throws IOException {
    Files.createDirectories(dir);
    Path real = dir.toRealPath();
    if (HELD.add(real)) {
      FileChannel channel = null;
      boolean locked = false;
      try {
        channel = FileChannel.open(real.resolve(LOCK), CREATE, WRITE);
        locked = channel.tryLock() != null;
        if (locked) {
          return new ClusterFolder(real, channel);
        }
      } finally {
        if (!locked) {
          HELD.remove(real);
          if (channel != null) {
            channel.close();
          }
        }
      }
    }
    throw new CommandException(
        dir
            + " is in use by a running cluster. Stop that one, or choose another folder with --dir.");
  }

  boolean isHeld() {
    return lock.isOpen();
  }

  void requireHeld() {
    if (!isHeld()) {
      throw new CommandException("The cluster in " + dir + " was stopped.");
    }
  }

  void remember(Shape shape) throws IOException {
    publish(
        MARKER,
        String.join(
            "\n",
            "securekeeper.local-cluster=" + FORMAT,
            "kind=" + shape.kind(),
            "replicas=" + shape.replicas(),
            "observers=" + shape.observers(),
            "port=" + shape.firstPort(),
            "backend=" + shape.backend()));
    // The folder holds secrets, and by default it lies in whatever project the user works in.
    publish(".gitignore", "*");
  }

  void announce(String connectString) throws IOException {
    publish(CONNECT, connectString);
  }

  void withdraw() throws IOException {
    Files.deleteIfExists(dir.resolve(CONNECT));
  }

  @Override
  public void close() throws IOException {
    if (lock.isOpen()) {
      lock.close();
      HELD.remove(dir);
    }
  }

  /** In one step, since a script that polls for the file must never read half of it. */
  private void publish(String name, String text) throws IOException {
    PrivateFiles.write(dir.resolve(name), text + "\n");
  }

  /** What a crash during the first write leaves, and what a fresh file system has. */
  private static boolean isHarmless(Path entry) {
    String name = entry.getFileName().toString();
    return name.equals(LOCK) || name.equals("lost+found") || name.startsWith("." + MARKER);
  }

  private static Shape parse(Path marker) throws IOException {
    Properties saved = new Properties();
    try (Reader in = Files.newBufferedReader(marker, ISO_8859_1)) {
      saved.load(in);
      if (FORMAT.equals(saved.getProperty("securekeeper.local-cluster"))) {
        return new Shape(
            saved.getProperty("kind", ""),
            Integer.parseInt(saved.getProperty("replicas", "")),
            Integer.parseInt(saved.getProperty("observers", "")),
            Integer.parseInt(saved.getProperty("port", "")),
            Backend.fromLabel(saved.getProperty("backend", "")));
      }
    } catch (IllegalArgumentException e) {
      throw new CommandException(marker + " is damaged. Choose another folder with --dir.", e);
    }
    throw new CommandException(
        marker
            + " is from another program or a later SecureKeeper. Choose another folder with --dir.");
  }
}

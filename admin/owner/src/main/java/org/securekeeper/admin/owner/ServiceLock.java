package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;

/** Shows other commands that a service runs on a folder. The system drops it when that dies. */
final class ServiceLock implements AutoCloseable {
  private static final String FILE = "service.lock";

  /** Closing any channel of a file drops the whole process's lock on it, so each has only one. */
  private static final Map<Path, ServiceLock> HELD = new HashMap<>();

  private final Path file;
  private final FileChannel channel;
  private int services;

  private ServiceLock(Path file) throws IOException {
    this.file = file;
    channel = OwnerFolder.openPrivately(file, StandardOpenOption.READ, StandardOpenOption.WRITE);
    channel.lock(0, 1, true);
  }

  static ServiceLock take(OwnerFolder folder) throws IOException {
    Path file = folder.path().toRealPath().resolve(FILE);
    synchronized (HELD) {
      ServiceLock held = HELD.get(file);
      ServiceLock lock = held == null ? new ServiceLock(file) : held;
      HELD.put(file, lock);
      lock.services++;
      return lock;
    }
  }

  static boolean isHeld(OwnerFolder folder) throws IOException {
    Path file = folder.path().toRealPath().resolve(FILE);
    synchronized (HELD) {
      if (HELD.containsKey(file) || Files.notExists(file)) {
        return HELD.containsKey(file);
      }
      try (FileChannel probe = FileChannel.open(file, StandardOpenOption.WRITE)) {
        return probe.tryLock(0, 1, false) == null;
      }
    }
  }

  @Override
  public void close() {
    synchronized (HELD) {
      try {
        if (--services == 0) {
          HELD.remove(file);
          channel.close();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}

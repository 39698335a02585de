package org.securekeeper.enclave;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.base.UnavailableException;

/** The guest as an ordinary process, with its socket, its pid and its log in one folder. */
final class SimulatedGuest implements Guest {
  static final String PROGRAM = "securekeeper-guest";

  private final byte[] measurement = Digests.of("SHA-256", NativeFiles.read(PROGRAM));
  private final int memoryMiB;
  private final boolean temporary;
  private final Path folder;
  private final Path socket;

  SimulatedGuest(GuestSetup setup) {
    memoryMiB = setup.memoryMiB();
    temporary = setup.folder() == null;
    folder = setup.folder() == null ? newFolder() : setup.folder().toAbsolutePath();
    // The guest of another build then does not answer, and is replaced.
    socket = folder.resolve("guest-" + HexFormat.of().formatHex(measurement, 0, 8) + ".sock");
  }

  @Override
  public byte[] measurement() {
    return measurement.clone();
  }

  @Override
  public long connect(Duration patience) throws IOException {
    return Bridge.connect(socket, patience);
  }

  @Override
  public void start() {
    NativeFiles.load(PROGRAM, this::run);
  }

  @Override
  public void end() {
    try {
      Optional<ProcessHandle> running = process();
      if (running.isPresent()) {
        Path itsSocket = socketOf(running.get()).orElse(socket);
        running.get().destroyForcibly();
        // A process that nobody reaps stays alive for Java, but loses its arguments.
        while (socketOf(running.get()).isPresent()) {
          LockSupport.parkNanos(1_000_000);
        }
        Files.deleteIfExists(itsSocket);
      }
      for (Path file : List.of(socket, folder.resolve("guest.pid"))) {
        Files.deleteIfExists(file);
      }
      if (temporary) {
        Files.deleteIfExists(folder);
      }
    } catch (IOException e) {
      throw new UnavailableException("Cannot end the guest in " + folder + " (" + e + ").", e);
    }
  }

  Optional<ProcessHandle> process() throws IOException {
    try {
      long pid = Long.parseLong(Files.readString(folder.resolve("guest.pid")).strip());
      return ProcessHandle.of(pid).filter(process -> socketOf(process).isPresent());
    } catch (NoSuchFileException | NumberFormatException none) {
      return Optional.empty();
    }
  }

  /** Empty for any other process, which may have got the pid since. */
  private Optional<Path> socketOf(ProcessHandle process) {
    return process
        .info()
        .arguments()
        .filter(words -> words.length == 3 && words[0].equals("simulate"))
        .map(words -> Path.of(words[1]))
        .filter(path -> folder.equals(path.getParent()));
  }

  private Process run(Path program) {
    try {
      PrivateFiles.createFolder(folder);
      program.toFile().setExecutable(true);
      // It must not hold this process's output open, which it outlives.
      File log = folder.resolve("guest.log").toFile();
      Process process =
          new ProcessBuilder(program.toString(), "simulate", socket.toString(), "" + memoryMiB)
              .redirectErrorStream(true)
              .redirectOutput(temporary ? Redirect.DISCARD : Redirect.appendTo(log))
              .start();
      Files.writeString(folder.resolve("guest.pid"), process.pid() + "\n");
      return process;
    } catch (IOException e) {
      throw new UnavailableException(
          ("Cannot start the guest in %s (%s). That folder must be writable, and the one of"
                  + " -Djava.io.tmpdir must not be mounted noexec.")
              .formatted(folder, e.getMessage()),
          e);
    }
  }

  private static Path newFolder() {
    try {
      return Files.createTempDirectory("securekeeper-guest-").toAbsolutePath();
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot make a folder for the guest (" + e + "). Name one with -Djava.io.tmpdir=DIR.", e);
    }
  }
}

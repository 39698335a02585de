package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;

/** One server of a local cluster: a JVM of its own, and a folder with all that its host has. */
public final class Replica {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
  private static final Pattern MODE = Pattern.compile("^Mode: (\\S+)", Pattern.MULTILINE);

  private final int id;
  private final int port;
  private final boolean plainPort;
  private final Path dir;
  private final ClientAccess client;
  private final ServerProcess process;
  private final Backend backend;

  Replica(
      int id,
      int port,
      boolean plainPort,
      ClusterOptions options,
      Class<?> main,
      ClientAccess client) {
    this.id = id;
    this.port = port;
    this.plainPort = plainPort;
    this.dir = options.dir.resolve("replica-" + id);
    this.client = client;
    this.process = new ServerProcess(options.jvmFlags, main, dir);
    this.backend = options.backend;
  }

  /** Counts from 1. */
  public int id() {
    return id;
  }

  public int port() {
    return port;
  }

  /** The connect string for this replica alone. */
  public String address() {
    return FreePorts.LOOPBACK + ":" + port;
  }

  public Path dir() {
    return dir;
  }

  public Path config() {
    return dir.resolve(ServerProcess.CONFIG);
  }

  public Path dataDir() {
    return dir.resolve("data");
  }

  /** Holds sealed files, which stay out of backups of {@link #dataDir}. */
  public Path stateDir() {
    return dir.resolve("state");
  }

  /** The output of every run, oldest first. */
  public Path log() {
    return dir.resolve(ServerProcess.LOG);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Starts the JVM unless it runs. Does not wait for it to serve, which may take a quorum. */
  public void start() throws IOException {
    process.start();
  }

  /** Sends SIGTERM and waits for the JVM to end. */
  public void stop() {
    process.end(false);
  }

  /** Kills the JVM, and its guest if the backend has one, as a crash of the machine does. */
  public void kill() {
    killJvm();
    killGuest();
  }

  /** Sends SIGKILL and waits for the JVM to end. */
  public void killJvm() {
    process.end(true);
  }

  /** Has no effect on a backend without a guest. */
  public void killGuest() {
    backend.endGuest(stateDir());
  }

  /** Freezes the JVM with SIGSTOP; its connections stay open. */
  public void pause() throws IOException {
    process.pause();
  }

  public void resume() {
    process.resume();
  }

  /** Stops, starts and waits until the replica serves. */
  public void restart() throws IOException, InterruptedException {
    stop();
    start();
    awaitServing();
  }

  /** The answer to a four-letter word, sent in plain where the port allows that. */
  public String ask(String word) throws IOException {
    return plainPort ? ClientAccess.ask(ClientAccess.openPlain(port), word) : askInTls(word);
  }

  public String askInTls(String word) throws IOException {
    return ClientAccess.ask(client.openTls(port), word);
  }

  /** As {@code srvr} names it: leader, follower, observer or standalone. Empty if it has none. */
  public Optional<String> mode() {
    if (!process.isAlive() || process.isPaused()) {
      return Optional.empty();
    }
    try {
      Matcher mode = MODE.matcher(ask("srvr"));
      return mode.find() ? Optional.of(mode.group(1)) : Optional.empty();
    } catch (IOException notListening) {
      return Optional.empty();
    }
  }

  /** A replica with enclaves names its mode only once they have their keys. */
  public boolean serves() {
    return mode().isPresent();
  }

  public void awaitServing() throws IOException, InterruptedException {
    awaitServing(List.of(this));
  }

  /** Fails as soon as one of them ends, since the others may wait for its vote for ever. */
  static void awaitServing(List<Replica> replicas) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
    for (Replica awaited : replicas) {
      while (!awaited.serves()) {
        for (Replica replica : replicas) {
          if (!replica.isAlive()) {
            throw replica.failure("ended before it served");
          }
        }
        if (System.nanoTime() - deadline > 0) {
          throw awaited.failure("did not serve within " + START_TIMEOUT.toSeconds() + " s");
        }
        Thread.sleep(50);
      }
    }
  }

  @Override
  public String toString() {
    return "replica " + id;
  }

  private CommandException failure(String what) throws IOException {
    return new CommandException(
        "Replica " + id + " " + what + ": " + process.lastComplaint() + " (see " + log() + ")");
  }
}

package org.securekeeper.admin.dev;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A replica's JVM, with its log and its pid file. */
final class ServerProcess {
  static final String CONFIG = "zoo.cfg";
  static final String LOG = "log";
  static final String PID = "pid";

  private static final int GRACE_SECONDS = 10;
  private static final int LOG_TAIL_BYTES = 64 * 1024;

  /** The most telling first. */
  private static final List<String> SIGNS_OF_TROUBLE =
      List.of("SecureKeeper cannot run", " ERROR ", " WARN ", "");

  /**
   * Answers once the signal has taken effect, which on a busy machine is later than {@code kill}
   * returns. Thaws the JVM when its input closes, so a paused replica cannot outlive us either.
   */
  private static final String FREEZE =
      """
      trap '' INT TERM HUP
      kill -STOP "$1" || exit
      while grep -q '^State:.[RSD]' "/proc/$1/status"; do sleep 0.01; done
      echo; read -r _; kill -CONT "$1"
      """;

  private final List<String> command = new ArrayList<>();
  private final Path dir;
  private @Nullable Process jvm;
  private @Nullable Process freezer;
  private long logStart;

  ServerProcess(List<String> jvmFlags, Class<?> main, Path dir) {
    this.dir = dir;
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-XX:ErrorFile=" + dir.resolve("crash.log").toString().replace("%", "%%"));
    command.addAll(jvmFlags);
    command.add(ReplicaMain.class.getName());
    command.add(main.getName());
    command.add(dir.resolve(CONFIG).toString());
  }

  synchronized void start() throws IOException {
    if (isAlive()) {
      return;
    }
    resume();
    File log = dir.resolve(LOG).toFile();
    logStart = log.length();
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(log));
    // In the environment, where it does not bury the arguments in a process listing.
    // The launcher names the server's own jars; any other program passes on all that it has.
    String all = System.getProperty("java.class.path");
    builder
        .environment()
        .put("CLASSPATH", System.getenv().getOrDefault("SECUREKEEPER_SERVER_CLASSPATH", all));
    jvm = builder.start();
    Files.writeString(dir.resolve(PID), jvm.pid() + "\n");
  }

  synchronized boolean isAlive() {
    return jvm != null && jvm.isAlive();
  }

  synchronized boolean isPaused() {
    return freezer != null;
  }

  synchronized long pid() {
    if (jvm == null) {
      throw new IllegalStateException("The replica in " + dir + " does not run");
    }
    return jvm.pid();
  }

  synchronized void end(boolean forcibly) {
    Process ending = jvm;
    if (ending == null) {
      return;
    }
    // Process.destroy would also close the JVM's input, which halts it at once.
    if (forcibly) {
      ending.toHandle().destroyForcibly();
    } else {
      ending.toHandle().destroy();
    }
    resume();
    ending.onExit().completeOnTimeout(ending, GRACE_SECONDS, TimeUnit.SECONDS).join();
    ending.destroyForcibly().onExit().join();
    jvm = null;
    try {
      Files.deleteIfExists(dir.resolve(PID));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  synchronized void pause() throws IOException {
    if (freezer == null) {
      freezer = new ProcessBuilder("sh", "-c", FREEZE, "sh", String.valueOf(pid())).start();
      if (freezer.getInputStream().read() < 0) {
        throw new IOException("Cannot pause the replica in " + dir);
      }
    }
  }

  synchronized void resume() {
    if (freezer != null) {
      try {
        freezer.getOutputStream().close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      freezer.onExit().join();
      freezer = null;
    }
  }

  /** The line of this run's log that most likely says what is wrong. */
  synchronized String lastComplaint() throws IOException {
    Path log = dir.resolve(LOG);
    List<String> lines;
    try (InputStream in = Files.newInputStream(log)) {
      in.skipNBytes(Math.max(logStart, Files.size(log) - LOG_TAIL_BYTES));
      lines = new String(in.readAllBytes(), UTF_8).lines().filter(l -> !l.isBlank()).toList();
    }
    for (String sign : SIGNS_OF_TROUBLE) {
      for (int i = lines.size() - 1; i >= 0; i--) {
        String line = lines.get(i);
        // ZooKeeper's last error only repeats the exit code.
        if (line.contains(sign) && !line.contains("Exiting JVM")) {
          return line.replaceFirst("^\\d.*? - ", "");
        }
      }
    }
    return "its log is empty";
  }
}

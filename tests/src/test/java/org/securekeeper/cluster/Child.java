package org.securekeeper.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process that a test started, with its output. Closing it kills it and its descendants. */
public final class Child implements AutoCloseable {
  private static final Duration DEADLINE = Duration.ofMinutes(3);
  private static final Set<Child> OPEN = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(Child::close)));
  }

  private final Process process;
  private final Path out;
  private final Path err;

  private Child(ProcessBuilder command) throws IOException {
    Path dir = TestClusters.newFolder("process");
    out = dir.resolve("out");
    err = dir.resolve("err");
    process = command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  public static Child start(ProcessBuilder command) throws IOException {
    Child child = new Child(command);
    OPEN.add(child);
    return child;
  }

  /** Runs a program to its end. Each word is passed as its {@code toString()}. */
  public static Outcome run(Object... words) throws IOException, InterruptedException {
    return run(new ProcessBuilder(Stream.of(words).map(String::valueOf).toList()));
  }

  public static Outcome run(ProcessBuilder command) throws IOException, InterruptedException {
    try (Child child = start(command)) {
      return child.finish("");
    }
  }

  public Process process() {
    return process;
  }

  public String out() throws IOException {
    return new String(Files.readAllBytes(out), UTF_8);
  }

  public String err() throws IOException {
    return new String(Files.readAllBytes(err), UTF_8);
  }

  /** Waits until either stream holds the text. Fails at once if the process ends without it. */
  public void awaitOutput(String text) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + DEADLINE.toNanos();
    while (true) {
      boolean over = !process.isAlive() || System.nanoTime() - deadline > 0;
      if (out().contains(text) || err().contains(text)) {
        return;
      }
      if (over) {
        throw new AssertionError("No '" + text + "' in:\n" + out() + "\n" + err());
      }
      Thread.sleep(20);
    }
  }

  /** Gives the process all of its input, and waits for its end. */
  public Outcome finish(String input) throws IOException, InterruptedException {
    try (OutputStream in = process.getOutputStream()) {
      in.write(input.getBytes(UTF_8));
    }
    return await(DEADLINE);
  }

  /** Sends SIGTERM and waits for the end. */
  public Outcome terminate() throws IOException, InterruptedException {
    process.toHandle().destroy();
    return await(DEADLINE);
  }

  public Outcome await(Duration deadline) throws IOException, InterruptedException {
    if (!process.waitFor(deadline.toMillis(), TimeUnit.MILLISECONDS)) {
      throw new AssertionError("Still running after " + deadline + ":\n" + out() + "\n" + err());
    }
    return new Outcome(process.exitValue(), out(), err());
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants =
        process.isAlive() ? process.descendants().toList() : List.of();
    process.destroyForcibly().onExit().join();
    descendants.forEach(ProcessHandle::destroyForcibly);
    OPEN.remove(this);
  }
}

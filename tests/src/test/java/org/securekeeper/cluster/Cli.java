package org.securekeeper.cluster;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.admin.Main;

/** Runs {@code securekeeper} commands. Each argument is passed as its {@code toString()}. */
public final class Cli {
  private Cli() {}

  /** In this JVM, which is far cheaper. Not for commands that run until they are stopped. */
  public static Outcome run(Object... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] words = Stream.of(args).map(String::valueOf).toArray(String[]::new);
    int exit = Main.run(new PrintWriter(out), new PrintWriter(err), words);
    return new Outcome(exit, out.toString(), err.toString());
  }

  /** In a JVM of its own. */
  public static Child spawn(Object... args) throws IOException {
    return Child.start(command(args));
  }

  /** What {@link #spawn} starts, for a test that sets its folder or environment first. */
  public static ProcessBuilder command(Object... args) {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(quickFlags());
    words.add(Main.class.getName());
    Stream.of(args).map(String::valueOf).forEach(words::add);
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().put("CLASSPATH", ClassArchive.classPath());
    return builder;
  }

  /** The {@code dev} command, with replicas that start as quickly as those of other tests. */
  public static ProcessBuilder dev(Object... options) {
    ProcessBuilder builder = command(Stream.concat(Stream.of("dev"), Stream.of(options)).toArray());
    builder.environment().put("JAVA_TOOL_OPTIONS", '"' + String.join("\" \"", quickFlags()) + '"');
    return builder;
  }

  private static List<String> quickFlags() {
    return List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", ClassArchive.flag());
  }
}

package org.securekeeper.compat;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.cluster.TestClusters;

/** Command lines for other people's Java programs. */
public final class Jvm {
  private final List<String> command = new ArrayList<>();

  private Jvm(String classPath) {
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath));
  }

  public static Jvm on(String classPath) {
    return new Jvm(classPath);
  }

  /** Where the Maven profile {@code third-party} puts a program's files and its class path. */
  static Path thirdParty(String name) {
    return TestClusters.checkout().resolve("tests/target/third-party").resolve(name);
  }

  static Jvm onThirdParty(String name) throws IOException {
    return new Jvm(Files.readString(thirdParty(name).resolve("classpath")));
  }

  static Properties clientSettings(Cluster cluster) throws IOException {
    Properties settings = new Properties();
    try (Reader file = Files.newBufferedReader(cluster.client().dir().resolve("zk-client.cfg"))) {
      settings.load(file);
    }
    return settings;
  }

  /** ZooKeeper's client takes its TLS settings from system properties, whoever creates it. */
  public Jvm asClientOf(Cluster cluster) throws IOException {
    clientSettings(cluster).forEach((key, value) -> set(key.toString(), value));
    return this;
  }

  public Jvm set(String property, Object value) {
    command.add("-D" + property + "=" + value);
    return this;
  }

  public ProcessBuilder run(Object... mainAndArguments) {
    List<String> words = new ArrayList<>(command);
    Stream.of(mainAndArguments).map(String::valueOf).forEach(words::add);
    return new ProcessBuilder(words);
  }
}

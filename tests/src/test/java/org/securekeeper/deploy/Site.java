package org.securekeeper.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.owner.Manual;

/**
 * An owner and its hosts, as folders on this machine, with nothing but the unpacked archive. The
 * hosts start as containers do; deploy/checks/package.py runs them under systemd.
 */
final class Site implements AutoCloseable {
  private static final int SERVICE = 0;

  private final Path home;
  private final Path dir;
  private final Map<Integer, Child> processes = new HashMap<>();
  private final Map<Integer, Integer> firstPorts = new HashMap<>();
  private final List<String> written = new ArrayList<>();
  private String template = "";
  private List<List<String>> guide = List.of();

  Site(Path home, Path dir) {
    this.home = home;
    this.dir = dir;
  }

  /** With the one change that the guide gives for a trial, and this machine's addresses. */
  void followTheGuide() throws Exception {
    guide = Manual.commands("setup.md", "On the owner's machine");
    assertThat(guide).hasSize(3);
    Child.run(asOwner(guide.get(0), "--insecure-allow-software")).succeeded();
    template = Files.readString(dir.resolve("cluster.yaml"));
    apply(1, 2, 3);
    for (int id = 1; id <= 3; id++) {
      processes.put(id, Child.start(startReplica(id, id)));
    }
    eventually("live", 1);
    assertThat(probe("ready", 1).failed().err()).contains("not currently serving");
    processes.put(SERVICE, Child.start(asOwner(guide.get(2))));
    assertServed(1, 2, 3);
  }

  void apply(int... ids) throws Exception {
    String replicas =
        IntStream.of(ids)
            .mapToObj(
                id ->
                    "  zk%d: {id: %1$d, hosts: [127.0.0.1], ports: [%d, %d, %d]}\n"
                        .formatted(id, port(id), port(id) + 1, port(id) + 2))
            .collect(Collectors.joining());
    Files.writeString(
        dir.resolve("cluster.yaml"),
        template
            .replaceFirst("(?m)(^  zk\\d.*\n)+", replicas)
            .replace("owner.example.org:7181", "127.0.0.1:" + port(SERVICE)));
    Child.run(asOwner(guide.get(1))).succeeded();
  }

  void start(int id) throws IOException {
    processes.put(id, Child.start(startReplica(id, id)));
  }

  void restart(int... ids) throws Exception {
    for (int id : ids) {
      stop(id);
      start(id);
    }
  }

  void stop(int id) throws Exception {
    replica(id).terminate();
  }

  /** The machine is gone, with its disk. */
  void lose(int id) throws IOException {
    processes.remove(id).close();
    PathUtils.deleteDirectory(dir.resolve("host-" + id));
  }

  /** Each takes a write, and has all earlier ones. */
  void assertServed(int... ids) throws Exception {
    ClientAccess access = new ClientAccess(dir.resolve("issued/app.client"));
    for (int id : ids) {
      eventually("ready", id);
      try (ZooKeeper client = access.connect("127.0.0.1:" + port(id))) {
        if (written.isEmpty()) {
          Nodes.create(client, "/app", "");
        }
        written.add(Nodes.create(client, "/app/n-", "", CreateMode.PERSISTENT_SEQUENTIAL));
        assertThat(client.getChildren("/app", false)).hasSameSizeAs(written);
      }
    }
  }

  Child replica(int id) {
    return processes.get(id);
  }

  ProcessBuilder startReplica(int host, int folder) throws IOException {
    Path settings =
        Files.writeString(
            dir.resolve("settings"), "clientPortAddress=127.0.0.1\npreAllocSize=1024\n");
    return command(
        Files.createDirectories(dir.resolve("host-" + host)),
        "start-replica",
        dir.resolve("issued/zk" + folder + ".host"),
        settings);
  }

  Outcome probe(String kind, int id) throws Exception {
    return Child.run(command(dir, "probe", kind, port(id)));
  }

  ProcessBuilder command(Path workingFolder, Object... words) {
    List<String> line =
        Stream.concat(Stream.of("env"), Stream.of(words).map(String::valueOf)).toList();
    ProcessBuilder builder = new ProcessBuilder(line).directory(workingFolder.toFile());
    Map<String, String> environment = builder.environment();
    environment.clear();
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("PATH", "%1$s/bin:%1$s/deploy/bin:/usr/bin:/bin".formatted(home));
    environment.put("SECUREKEEPER_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    return builder;
  }

  @Override
  public void close() {
    processes.values().forEach(Child::close);
  }

  private ProcessBuilder asOwner(List<String> words, String... more) {
    Stream<String> all =
        Stream.of(List.of("securekeeper"), words, List.of(more))
            .flatMap(List::stream)
            .map(word -> word.replace("0.0.0.0:7181", "127.0.0.1:" + port(SERVICE)));
    ProcessBuilder command = command(dir, all.toArray());
    command.environment().put("SECUREKEEPER_PASSPHRASE", "in place of the terminal");
    return command;
  }

  private void eventually(String kind, int id) {
    await().atMost(Duration.ofMinutes(2)).until(() -> probe(kind, id).exit() == 0);
  }

  private int port(int id) {
    return firstPorts.computeIfAbsent(id, unused -> FreePorts.consecutive(3));
  }
}

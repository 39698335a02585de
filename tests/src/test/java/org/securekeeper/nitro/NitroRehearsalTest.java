package org.securekeeper.nitro;

import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TestRoot;

/**
 * The commands of docs/nitro.md, on an emulated instance. The replica reaches its guest through a
 * Unix socket, so no vsock is opened on this machine. {@code .ci/long nitro} runs this.
 */
@EnabledIfEnvironmentVariable(named = "NITRO_TOOLS", matches = ".+")
class NitroRehearsalTest {
  private static final String IMAGE = "securekeeper.eif";

  private final Path tools = Path.of(System.getenv("NITRO_TOOLS"));
  private final Path home = TestClusters.newFolder("nitro-rehearsal");
  private final List<AutoCloseable> running = new ArrayList<>();
  private final int port = FreePorts.consecutive(3);
  private String javaOptions = "";

  @AfterEach
  void stop() throws Exception {
    for (AutoCloseable each : running) {
      each.close();
    }
  }

  @Test
  void anOwnerWhoFollowsTheManualServesAStockClient() throws Exception {
    List<String> manual = Files.readAllLines(TestClusters.checkout().resolve("docs/nitro.md"));
    Iterator<String> steps =
        manual.stream()
            .filter(line -> line.startsWith("securekeeper "))
            .map(line -> line.substring("securekeeper ".length()))
            .iterator();
    String printed = buildImage(steps.next());
    EmulatedInstance instance = new EmulatedInstance(tools, home.resolve(IMAGE));
    running.add(instance);
    assertThat(printed).containsSubsequence(instance.pcrs);

    String service = "127.0.0.1:" + (port + 1);
    run("init --owner owner --insecure-no-passphrase").succeeded();
    run("replica add --owner owner --name zk1 --host 127.0.0.1 --out enrolment --service "
            + service)
        .succeeded();
    run("client issue --owner owner --name billing --write / --out billing").succeeded();
    String measurement = run("measure " + IMAGE).succeeded().out().strip();
    String trustImage =
        steps.next().replace("\"$(securekeeper measure " + IMAGE + ")\"", measurement);
    String trustInstance = steps.next();
    String doctor = steps.next() + " --guest-socket " + instance.socket;

    assertThat(run(doctor).failed().out()).contains("does not start at AWS's root");
    javaOptions = TestRoot.javaOption(home, instance.nsm.root.certificate());
    assertThat(run(doctor).succeeded().out()).contains("ok       unseal the keys");

    start("attest --owner owner --listen " + service).awaitOutput("Listening on");
    configure(manual, instance);
    Child replica = start("server zoo.cfg");
    awaitStatus("to trust AWS");
    assertThat(run(trustImage).succeeded().err()).contains("you trust AWS");
    awaitStatus("platform check failed");
    run(trustInstance).succeeded();
    awaitStatus("nitro");

    String value = "0123456789".repeat(50_000);
    String node =
        onceServed(port, client -> Nodes.create(client, "/n-", value, PERSISTENT_SEQUENTIAL));
    replica.process().destroyForcibly().waitFor();
    start("server zoo.cfg");
    assertThat(onceServed(port, client -> Nodes.read(client, node)).equals(value)).isTrue();

    String proxied = "127.0.0.1:" + (port + 2);
    start(
        "proxy --client billing --servers 127.0.0.1:%d --listen %s --measurement %s"
            .formatted(port, proxied, measurement));
    ZooKeeper plain = new ZooKeeper(proxied, 30_000, event -> {});
    running.add(0, plain);
    assertThat(soon(() -> Nodes.read(plain, node)).equals(value)).isTrue();
  }

  /** Debian's kernel cannot work on Nitro, so it passes only under a configuration that lies. */
  private String buildImage(String command) throws Exception {
    try (Stream<Path> files = Files.list(tools.resolve("kernel"))) {
      for (Path file : files.toList()) {
        Files.copy(file, home.resolve(file.getFileName()));
      }
    }
    assertThat(run(command).failed().err()).contains("CONFIG_VIRTIO_MMIO_CMDLINE_DEVICES=y");
    Files.write(
        home.resolve("bzImage.config"),
        ImageCommandTest.OPTIONS.stream().map(option -> "CONFIG_" + option + "=y").toList());
    String drivers =
        "virtio_mmio vsock vmw_vsock_virtio_transport_common vmw_vsock_virtio_transport"
            .replaceAll("\\S+", "--module $0.ko");
    return run(command.replace("--module", drivers + " --module")).succeeded().out();
  }

  private void configure(List<String> manual, EmulatedInstance instance) throws IOException {
    List<String> lines =
        new ArrayList<>(
            List.of(
                "dataDir=data",
                "clientPortAddress=127.0.0.1",
                "clientPort=" + port,
                "securekeeper.stateDir=state",
                "securekeeper.enrolment=enrolment",
                "securekeeper.guestSocket=" + instance.socket));
    manual.stream().filter(line -> line.startsWith("securekeeper.")).forEach(lines::add);
    Files.write(home.resolve("zoo.cfg"), lines);
  }

  private interface Call {
    String on(ZooKeeper client) throws Exception;
  }

  @SuppressWarnings("try")
  private String onceServed(int at, Call call) {
    return soon(
        () -> {
          try (ZooKeeper client =
              new ClientAccess(home.resolve("billing")).connect("127.0.0.1:" + at)) {
            return call.on(client);
          }
        });
  }

  private static String soon(Callable<String> call) {
    return await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(call, result -> true);
  }

  private void awaitStatus(String text) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> Cli.run("status", "--owner", home.resolve("owner")).out(),
            it -> it.contains(text));
  }

  private Outcome run(String line) throws IOException, InterruptedException {
    return Child.run(command(line));
  }

  private Child start(String line) throws IOException {
    Child child = Child.start(command(line));
    running.add(0, child);
    return child;
  }

  private ProcessBuilder command(String line) {
    ProcessBuilder command = Cli.command((Object[]) line.split(" ", -1)).directory(home.toFile());
    if (!javaOptions.isEmpty()) {
      command.command().add(1, javaOptions);
    }
    return command;
  }
}

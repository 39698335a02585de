package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.cluster.Nodes.read;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** A dev folder keeps its data through every way of stopping, and whatever happens in between. */
class DevResumeTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Path workingDir = TestClusters.newFolder("resume");
  private final Path dir = workingDir.resolve("securekeeper-dev");

  @Test
  void resumesAfterAKillAndARebuild() throws Exception {
    String connect;
    try (Child dev = dev("--port", "0", "--backend", TestClusters.backend().label())) {
      connect = Files.readString(dir.resolve("connect")).strip();
      assertThat(connect).as("one replica by default").matches("127.0.0.1:\\d+");
      try (ZooKeeper client = connect()) {
        Nodes.create(client, "/kept", "since the first run");
      }
      ProcessHandle replica = replica();
      dev.process().destroyForcibly();
      await("the end of a killed dev's replica").atMost(PATIENCE).until(() -> hasEnded(replica));
    }
    assertThat(Cli.run("shell", "--dir", dir).failed().err()).contains("No cluster runs in");

    // A new build finds no sealed file of its own, and an owner who has never heard of it.
    PathUtils.deleteDirectory(dir.resolve("replica-1/state"));
    Cli.run(
            "trust",
            "remove",
            "--owner",
            dir.resolve("owner"),
            "--skip",
            "replica-1",
            "--this-build",
            TestClusters.backend())
        .succeeded();

    try (Child dev = dev()) {
      assertThat(dir.resolve("connect")).as("the last port is the default").hasContent(connect);
      try (ZooKeeper client = connect()) {
        assertThat(read(client, "/kept")).isEqualTo("since the first run");
      }
      ProcessHandle replica = replica();
      Child.run("sh", "-c", "kill -INT " + dev.process().pid()).succeeded();
      assertThat(dev.await(PATIENCE).err()).doesNotContain("\tat ", "securekeeper: ");
      assertThat(replica.isAlive()).isFalse();
      assertThat(dir.resolve("connect")).doesNotExist();
    }
  }

  @Test
  void resumesWithTheLedgerAfterCtrlC() throws Exception {
    try (Child dev = dev("--ledger", "--port", "0", "--backend", TestClusters.backend().label())) {
      try (ZooKeeper client = connect()) {
        Nodes.create(client, "/kept", "vouched for");
      }
      // A terminal sends it to both.
      Child.run("sh", "-c", "kill -INT " + replica().pid() + " " + dev.process().pid()).succeeded();
      dev.await(PATIENCE);
    }
    try (Child unused = dev();
        ZooKeeper client = connect()) {
      assertThat(read(client, "/kept")).isEqualTo("vouched for");
      assertThat(Cli.run("status", "--owner", dir.resolve("owner")).succeeded().out())
          .containsPattern("Generation: +2");
    }
  }

  @Test
  void resumesInAnotherPlaceAfterAllCertificatesHaveEnded() throws Exception {
    Instant end;
    Path first;
    try (LocalCluster cluster = LocalCluster.open(TestClusters.options("expiring"))) {
      first = cluster.dir();
      Cli.run("trust", "set", "--owner", cluster.ownerDir(), "--certificate-lifetime", "5s")
          .succeeded();
      cluster.startAll();
      try (ZooKeeper client = cluster.connect()) {
        Nodes.create(client, "/kept", "for years");
      }
      cluster.stopAll();
      end = Instant.now().plusSeconds(6);
    }
    Files.move(first, dir);
    Path owner = dir.resolve("owner");
    Cli.run("trust", "set", "--owner", owner, "--certificate-lifetime", "7d").succeeded();
    Cli.run(
            "client",
            "issue",
            "--owner",
            owner,
            "--name",
            "dev",
            "--out",
            dir.resolve("client"),
            "--replace",
            "--lifetime",
            "1s")
        .succeeded();
    Instant ended = Instant.now().plusSeconds(2);
    await()
        .atMost(PATIENCE)
        .until(() -> Instant.now().isAfter(end) && Instant.now().isAfter(ended));

    try (Child dev = dev()) {
      try (ZooKeeper client = connect()) {
        assertThat(read(client, "/kept")).isEqualTo("for years");
      }
      replica().destroyForcibly();
      assertThat(dev.await(PATIENCE).failed().err()).contains("No replica is left");
    }
  }

  /** Starts {@code dev} on its default folder, and returns when it is ready. */
  private Child dev(Object... options) throws Exception {
    ProcessBuilder command = Cli.dev(options).directory(workingDir.toFile());
    // A build that runs in the background hands its children an ignored SIGINT.
    command.command().addAll(0, List.of("env", "--default-signal=INT"));
    Child dev = Child.start(command);
    dev.awaitOutput("is ready");
    return dev;
  }

  private ZooKeeper connect() throws Exception {
    return new ClientAccess(dir.resolve("client"))
        .connect(Files.readString(dir.resolve("connect")).strip());
  }

  private ProcessHandle replica() throws IOException {
    long pid = Long.parseLong(Files.readString(dir.resolve("replica-1/pid")).strip());
    return ProcessHandle.of(pid).orElseThrow();
  }

  /** In a container, an orphan may stay a zombie, which Java takes for alive. It has no command. */
  private static boolean hasEnded(ProcessHandle process) {
    return !process.isAlive() || process.info().command().isEmpty();
  }
}

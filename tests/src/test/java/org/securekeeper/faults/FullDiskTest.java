package org.securekeeper.faults;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.CreateRequest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A replica whose disk fills ends with a reason, and comes back whole once there is room. */
class FullDiskTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final int MORE_THAN_FITS = 2_000;

  @Test
  void theLogOfAStandaloneServer() throws Exception {
    fills("standalone", "the transaction log");
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "standalone, a snapshot",
    "leader, the transaction log",
    "leader, a snapshot",
    "follower, the transaction log",
    "follower, a snapshot"
  })
  void fills(String mode, String what) throws Exception {
    try (SmallDisk disk = new SmallDisk();
        LocalCluster cluster = open(disk, mode, what.contains("snapshot"))) {
      Replica victim = cluster.replica(cluster.replicas().size());
      disk.crowd();
      if (mode.equals("follower")) {
        cluster.replica(1).start();
        cluster.replica(2).start();
        cluster.replica(1).awaitServing();
      } else if (mode.equals("leader")) {
        // Of two replicas with the same data, the one with the higher id leads.
        cluster.replica(1).start();
      }

      int acknowledged;
      try (Child server = run(victim)) {
        await()
            .atMost(PATIENCE)
            .failFast(() -> !server.process().isAlive())
            .ignoreExceptions()
            .until(() -> victim.ask("srvr").contains("Mode: " + mode));
        acknowledged = writeUntilCutOff(cluster, victim);
        assertStopped(server, "cannot write " + what, "No space left on device");
      }
      assertThat(acknowledged).isBetween(10, MORE_THAN_FITS - 1);

      disk.fill();
      try (Child server = run(victim)) {
        assertStopped(server, "/data is full");
      }

      disk.makeRoom();
      victim.start();
      victim.awaitServing();
      try (ZooKeeper client = cluster.connect(victim)) {
        Nodes.create(client, "/after", "written behind the torn end of the log");
      }
      victim.restart();
      try (RawSession session = new RawSession(cluster.client().openTls(victim.port()))) {
        for (int i = 0; i < acknowledged; i++) {
          assertThat(session.read("/" + i)).isEqualTo(value(i));
        }
        assertThat(session.read("/after")).isNotEmpty();
      }
    }
  }

  /** Each ledger resigns as its server ends, so the cluster needs no person. */
  @Test
  @Tag("long")
  void threeDisksFillTogether() throws Exception {
    try (SmallDisk disk = new SmallDisk()) {
      List<Path> folders = new ArrayList<>();
      for (int id = 1; id <= 3; id++) {
        folders.add(disk.newFolder("data-" + id));
        Files.writeString(folders.get(id - 1).resolve("myid"), id + "\n");
      }
      try (LocalCluster cluster =
          LocalCluster.start(
              TestClusters.options("full-disks")
                  .afterCrash(AfterCrash.ASK)
                  .replicas(3)
                  .editConfig((id, config) -> config.put("dataDir", "" + folders.get(id - 1))))) {
        disk.crowd();
        int acknowledged = writeUntilCutOff(cluster, cluster.replica(1));
        await()
            .atMost(PATIENCE)
            .until(() -> cluster.replicas().stream().filter(Replica::isAlive).count() < 2);
        disk.makeRoom();
        cluster.startAll();
        try (RawSession session =
            new RawSession(cluster.client().openTls(cluster.replica(2).port()))) {
          assertThat(session.read("/" + (acknowledged - 1))).isEqualTo(value(acknowledged - 1));
        }
      }
    }
  }

  /** The last replica has its snapshots on the small disk, and its log too unless told not to. */
  private static LocalCluster open(SmallDisk disk, String mode, boolean snapshotsOnly)
      throws IOException, InterruptedException {
    int replicas = mode.equals("standalone") ? 1 : 3;
    Path data = disk.newFolder("data");
    Files.writeString(data.resolve("myid"), replicas + "\n");
    return LocalCluster.open(
        TestClusters.options("full-disk")
            .afterCrash(AfterCrash.ASK)
            .replicas(replicas)
            .jvmFlags("-Xmx256m")
            .editConfig(
                (id, config) -> {
                  if (id == replicas) {
                    String roomy = config.put("dataDir", data.toString());
                    if (snapshotsOnly) {
                      config.put("dataLogDir", roomy);
                      config.put("snapCount", "40");
                    }
                  }
                }));
  }

  private static Child run(Replica replica) throws IOException {
    ProcessBuilder command = Cli.command("server", replica.config());
    command.command().add(1, "-Xmx256m");
    return Child.start(command);
  }

  private static int writeUntilCutOff(LocalCluster cluster, Replica victim) throws IOException {
    int done = 0;
    try (RawSession session = new RawSession(cluster.client().openTls(victim.port()))) {
      for (; done < MORE_THAN_FITS; done++) {
        CreateRequest create =
            new CreateRequest("/" + done, value(done), OPEN_ACL_UNSAFE, PERSISTENT.toFlag());
        assertThat(session.call(OpCode.create, create)).isZero();
      }
    } catch (SocketTimeoutException e) {
      throw new AssertionError("The replica neither answers nor ends", e);
    } catch (IOException cutOff) {
      // The caller checks why.
    }
    return done;
  }

  private static void assertStopped(Child server, String... reason) throws Exception {
    Outcome outcome = server.await(PATIENCE);
    assertThat(outcome.exit()).isEqualTo(3);
    assertThat(outcome.err().lines().filter(line -> line.startsWith("SecureKeeper cannot run")))
        .singleElement()
        .asString()
        .contains(reason);
  }

  private static byte[] value(int number) {
    byte[] value = new byte[20_000];
    Arrays.fill(value, (byte) number);
    return value;
  }
}

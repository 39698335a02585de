package org.securekeeper.promises;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;

/** A cluster that the last release has set up, where each process runs that release or this one. */
final class TwoReleases implements AutoCloseable {
  enum Build {
    RELEASED,
    OURS
  }

  private static final int SERVICE = 0;

  private final Path launcher = Release.last().home().resolve("bin/securekeeper");
  private final String service = "127.0.0.1:" + FreePorts.next();
  private final Map<Integer, Child> processes = new HashMap<>();
  final Path owner;

  /** Supplies the folders, ports and zoo.cfg files. Its own owner stays unused. */
  final LocalCluster layout;

  final ClientAccess client;

  TwoReleases(int replicas, boolean throughFiles) throws Exception {
    this(replicas, throughFiles, "--ledger");
  }

  private TwoReleases(int replicas, boolean throughFiles, Object... init) throws Exception {
    layout =
        LocalCluster.open(
            TestClusters.options("two-releases")
                .backend(Backend.SOFTWARE)
                .replicas(replicas)
                .set("securekeeper.attestationService", throughFiles ? "none" : service));
    layout.stopAttestationService();
    owner = layout.dir().resolve("released-owner");
    client = new ClientAccess(layout.dir().resolve("released-client"));
    owner(Build.RELEASED, "init --insecure-allow-software", init).succeeded();
    owner(Build.RELEASED, "trust add --this-build software").succeeded();
    owner(Build.RELEASED, "client issue --name app --out", client.dir()).succeeded();
    for (Replica replica : layout.replicas()) {
      Path enrolment = replica.dir().resolve("enrolment");
      Files.delete(enrolment);
      String add = "replica add --host 127.0.0.1 --host localhost --name zk" + replica.id();
      owner(Build.RELEASED, add, "--out", enrolment).succeeded();
    }
  }

  /** The last release leaves the ledger off then. */
  static TwoReleases withNoWordOnTheLedger(int replicas) throws Exception {
    return new TwoReleases(replicas, false, new Object[0]);
  }

  static ConditionFactory eventually() {
    return await().atMost(Duration.ofSeconds(90)).ignoreExceptions();
  }

  Outcome owner(Build build, String words, Object... more) throws Exception {
    List<Object> all = new ArrayList<>(List.of(words.split(" ")));
    all.addAll(List.of(more));
    all.addAll(List.of("--owner", owner));
    return Child.run(command(build, all.toArray()));
  }

  String measurement(Build build) throws Exception {
    return Child.run(command(build, "measure", "--backend", "software")).succeeded().out().strip();
  }

  void runService(Build build) throws Exception {
    replace(SERVICE, command(build, "attest", "--owner", owner, "--listen", service));
    processes.get(SERVICE).awaitOutput("Listening on");
  }

  /** Stops the replica if it runs, and starts it as this build. */
  void runReplica(int id, Build build) throws Exception {
    replace(id, command(build, "server", layout.replica(id).config()));
  }

  void awaitMode(int id, String mode) {
    eventually().until(() -> layout.replica(id).ask("srvr").contains("Mode: " + mode));
  }

  String log(int id) throws IOException {
    return processes.get(id).out() + processes.get(id).err();
  }

  @Override
  public void close() throws IOException {
    processes.values().forEach(Child::close);
    layout.close();
  }

  private void replace(int id, ProcessBuilder command) throws Exception {
    try (Child old = processes.remove(id)) {
      if (old != null) {
        old.terminate();
      }
    }
    processes.put(id, Child.start(command));
  }

  private ProcessBuilder command(Build build, Object... words) {
    ProcessBuilder command =
        build == Build.OURS
            ? Cli.command(words)
            : new ProcessBuilder(
                Stream.concat(Stream.of(launcher), Stream.of(words)).map(String::valueOf).toList());
    command
        .environment()
        .put("JAVA_TOOL_OPTIONS", "-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    return command;
  }
}

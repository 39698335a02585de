package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.offline.SampleTree.bytes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.backup.Backup;
import org.securekeeper.admin.backup.Rebuild;
import org.securekeeper.admin.backup.Servers;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.offline.PlainNode;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.backup.Znode;

/** One point in time out of a running cluster, and back onto empty hosts. */
class RestoreAllTest {
  private static final Duration DEADLINE = Duration.ofMinutes(1);
  private static final Path FIXTURE =
      TestClusters.checkout().resolve("tests/src/test/resources/backup-format-2");

  @Test
  @Tag("long")
  void fiftyBackupsInARowKeepTheInvariant() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("backups").replicas(3))) {
      assertBackupsKeepTheInvariant(cluster, 50);
    }
  }

  @Test
  void backupsUnderLoadAreOnePointInTimeAndTheRunbookBringsOneBack() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(TestClusters.options("restore-all").replicas(3))) {
      Path file = Folders.unused();
      List<String> listing;
      long fencingToken;
      try (ZooKeeper client = SampleTree.connect(cluster)) {
        SampleTree.writeFirstHalf(client);
        SampleTree.writeSecondHalf(client);
        assertBackupsKeepTheInvariant(cluster, 3);
        Nodes.create(client, "/mine", "", CreateMode.EPHEMERAL);
        listing = new ArrayList<>(Listing.of(client));
        assertThat(owner(cluster, "backup", "--out", file).succeeded().out())
            .contains("The ledger has proved it");
        fencingToken = client.setData("/last", bytes("after the backup"), -1).getMzxid();
      }
      Object[] restore = {"restore", "--from", file, "--all", "--yes"};
      assertThat(owner(cluster, restore).failed().err()).contains("it holds data");

      cluster.replica(1).kill();
      assertThat(owner(cluster, "backup", "--out", Folders.unused()).succeeded().err())
          .contains("No backup from localhost:" + cluster.replica(1).port());

      loseAllHosts(cluster);
      followTheRunbook(cluster, file);

      cluster.startAll();
      try (ZooKeeper client = SampleTree.connect(cluster)) {
        List<String> restored = Listing.of(client);
        assertThat(listing.removeIf(line -> line.startsWith("/mine |"))).isTrue();
        // The root has lost the ephemeral node, as by a delete.
        assertThat(restored.subList(1, restored.size()))
            .isEqualTo(listing.subList(1, listing.size()));
        assertThat(SampleTree.enqueue(client)).isEqualTo(SampleTree.job(SampleTree.NEXT_NUMBER));
        assertThat(client.setData("/last", null, 0).getMzxid()).isGreaterThan(fencingToken);
      }
      for (Replica replica : cluster.replicas()) {
        assertThat(replica.ask("mntr")).contains("zk_securekeeper_ledger_lies\t0");
      }
      owner(cluster, "backup", "--out", Folders.unused()).succeeded();
    }
  }

  /** Without the ledger, so that nothing but the replica's own code keeps the point in time. */
  @Test
  void aLoneReplicaWithoutTheLedger() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(TestClusters.options("restore-plain").ledger(false))) {
      assertBackupsKeepTheInvariant(cluster, 6);
      Path file = Folders.unused();
      List<String> listing;
      try (ZooKeeper client = cluster.connect()) {
        Nodes.create(client, "/ids", "");
        for (int i = 0; i < 20; i++) {
          client.delete(Nodes.create(client, "/ids/n-", "", CreateMode.PERSISTENT_SEQUENTIAL), 0);
        }
        for (int version = 0; version < 7; version++) {
          client.setData("/ids", null, version);
        }
        listing = Listing.of(client);
        assertThat(owner(cluster, "backup", "--out", file).succeeded().out())
            .contains("No ledger has proved it");
      }
      loseAllHosts(cluster);
      cluster.startAttestationService();
      byte[] whole = Files.readAllBytes(file);
      Path cut = Files.write(Folders.unused(), Arrays.copyOf(whole, whole.length - 1));
      assertThat(owner(cluster, "restore", "--from", cut, "--all", "--yes").failed().err())
          .contains("altered or cut short");
      assertThat(
              owner(cluster, "restore", "--from", FIXTURE.resolve("backup"), "--all")
                  .failed()
                  .err())
          .contains("another cluster's");
      assertWaitsForAReplicaOnANewPort(cluster, file);
      assertThat(owner(cluster, "restore", "--from", file, "--all").succeeded().out())
          .contains("Nothing was changed");
      owner(cluster, "restore", "--from", file, "--all", "--yes").succeeded();

      try (ZooKeeper client = cluster.connect()) {
        assertThat(Listing.of(client)).isEqualTo(listing);
        assertThat(client.exists("/ids", false).getVersion()).isEqualTo(7);
        assertThat(Nodes.create(client, "/ids/n-", "", CreateMode.PERSISTENT_SEQUENTIAL))
            .isEqualTo("/ids/n-0000000020");
      }
    }
  }

  private static void assertWaitsForAReplicaOnANewPort(LocalCluster cluster, Path file)
      throws Exception {
    Path sighting = cluster.ownerDir().resolve("replicas/replica-1.json");
    String port = "\"clientPort\":";
    Files.writeString(
        sighting, Files.readString(sighting).replaceAll(port + "\\d+", port + FreePorts.next()));
    Consumer<String> startsLate =
        step -> {
          if (step.startsWith("Waiting for ")) {
            assertThatCode(() -> startEmpty(cluster)).doesNotThrowAnyException();
          }
        };
    OwnerFolder owner = OwnerFolder.open(cluster.ownerDir());
    assertThat(Rebuild.run(owner, null, file, false, DEADLINE, it -> {}, startsLate).replicas())
        .containsExactly("replica-1");
  }

  /** Returns once the owner knows where each replica listens. */
  private static void startEmpty(LocalCluster cluster) throws Exception {
    OwnerFolder owner = OwnerFolder.open(cluster.ownerDir());
    for (Replica replica : cluster.replicas()) {
      replica.start();
    }
    for (Replica replica : cluster.replicas()) {
      await()
          .atMost(DEADLINE)
          .ignoreExceptions()
          .until(
              () ->
                  !replica.ask("srvr").isEmpty()
                      && Servers.ofRoster(owner).contains(":" + replica.port()));
    }
  }

  private static void loseAllHosts(LocalCluster cluster) throws Exception {
    cluster.replicas().forEach(Replica::kill);
    cluster.stopAttestationService();
    for (Replica replica : cluster.replicas()) {
      Path myid = replica.dataDir().resolve("myid");
      String id = Files.readString(myid);
      PathUtils.cleanDirectory(replica.dataDir());
      PathUtils.deleteDirectory(replica.stateDir());
      Files.writeString(myid, id);
    }
  }

  private static void followTheRunbook(LocalCluster cluster, Path file) throws Exception {
    String page = Files.readString(TestClusters.checkout().resolve("docs/backup.md"));
    String section = page.substring(page.indexOf("## Restore after the loss of all hosts"));
    List<String> commands = section.split("```", -1)[1].lines().skip(1).toList();
    assertThat(commands).anyMatch(command -> command.contains("--all"));
    Map<String, Object> names = Map.of("owner", cluster.ownerDir(), "monday.backup", file);
    for (String command : commands) {
      if (command.startsWith("securekeeper attest ")) {
        cluster.startAttestationService();
        startEmpty(cluster);
      } else {
        Cli.run(
                Stream.of(command.split(" "))
                    .skip(1)
                    .map(it -> names.getOrDefault(it, it))
                    .toArray())
            .succeeded();
      }
    }
  }

  /**
   * Each multi gives all of /pair's five nodes the same number, and moves the one child of /token
   * to that name. Other sessions come and go with their ephemeral nodes.
   */
  private static void assertBackupsKeepTheInvariant(LocalCluster cluster, int backups)
      throws Exception {
    OwnerState state = OwnerFolder.open(cluster.ownerDir()).read();
    AtomicBoolean done = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    Set<String> numbers = new HashSet<>();
    try (ZooKeeper client = cluster.connect()) {
      for (String path : List.of("/pair", "/token", "/token/0", "/visitors")) {
        Nodes.create(client, path, "0");
      }
      for (int i = 0; i < 5; i++) {
        Nodes.create(client, "/pair/" + i, "0");
      }
      List<Future<?>> loads =
          List.of(
              threads.submit(() -> count(client, done)),
              threads.submit(() -> visit(cluster, done)));
      for (int i = 0; i < backups; i++) {
        Path file = Folders.unused();
        Replica source = cluster.replicas().get(i % cluster.replicas().size());
        long zxid = Backup.take(state, source.address(), file, step -> {}).zxid();
        Map<String, String> tree = read(state, file, zxid);
        String number = tree.get("/pair/0");
        assertThat(tree.keySet())
            .filteredOn(it -> it.startsWith("/token/"))
            .containsExactly("/token/" + number);
        for (int node = 0; node < 5; node++) {
          assertThat(tree).containsEntry("/pair/" + node, number);
        }
        numbers.add(number);
      }
      done.set(true);
      for (Future<?> load : loads) {
        load.get();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(numbers).as("writes went on").hasSizeGreaterThan(backups / 2);
  }

  private static Map<String, String> read(OwnerState state, Path file, long zxid) throws Exception {
    Map<String, String> tree = new TreeMap<>();
    long children = 0;
    try (BackupFile backup = BackupFile.open(state, file);
        OwnerKeys keys = new OwnerKeys(state)) {
      Function<Znode, PlainNode> opener = keys.opener(backup);
      for (Znode node : backup) {
        PlainNode plain = opener.apply(node);
        tree.put(plain.path(), plain.data() == null ? "" : new String(plain.data(), UTF_8));
        children += node.childCount();
        assertThat(Math.max(node.stat().getMzxid(), node.stat().getPzxid()))
            .isLessThanOrEqualTo(zxid);
      }
    }
    assertThat(children).as("every node but the root is a child").isEqualTo(tree.size() - 1);
    return tree;
  }

  /** Several are under way at a time, so that they fall inside each backup. */
  private static Void count(ZooKeeper client, AtomicBoolean done) {
    for (int number = 1; !done.get(); ) {
      List<CompletableFuture<Integer>> outcomes = new ArrayList<>();
      for (; outcomes.size() < 4; number++) {
        List<Op> parts = new ArrayList<>(List.of(Op.delete("/token/" + (number - 1), 0)));
        for (int node = 0; node < 5; node++) {
          parts.add(Op.setData("/pair/" + node, bytes("" + number), number - 1));
        }
        parts.add(Op.create("/token/" + number, null, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));
        CompletableFuture<Integer> outcome = new CompletableFuture<>();
        client.multi(parts, (code, path, context, results) -> outcome.complete(code), null);
        outcomes.add(outcome);
      }
      assertThat(outcomes).map(CompletableFuture::join).containsOnly(0);
    }
    return null;
  }

  private static Void visit(LocalCluster cluster, AtomicBoolean done) throws Exception {
    while (!done.get()) {
      try (ZooKeeper visitor = cluster.connect()) {
        visitor.create(
            "/visitors/", null, OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL, new Stat());
      }
    }
    return null;
  }

  private static Outcome owner(LocalCluster cluster, Object... words) {
    return Cli.run(
        Stream.concat(Stream.of(words), Stream.of("--owner", cluster.ownerDir())).toArray());
  }
}

package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

/**
 * Each command on a million nodes, through the launcher. The heap is limited to a margin over what
 * ZooKeeper's own tree takes. Times are printed, and judged by the reader.
 */
@Tag("long")
class MillionNodesTest {
  private static final Path LAUNCHER =
      TestClusters.checkout().resolve("deploy/target/securekeeper/bin/securekeeper");
  private static final double HEAP_MARGIN = 1.25;
  private static final int JVM_MEGABYTES = 32;
  private static final int MILLION = 1_000_000;

  @TempDir private Path scratch;
  private Path owner;

  @Test
  void everyCommandRunsInTheHeapThatZooKeeperNeeds() throws Exception {
    owner = Folders.unused();
    OwnerFolder.init(owner, false, null, state -> state.setPolicy(Policy.NONE));
    encrypt(250_000, write(250_000));

    Path plain = write(MILLION);
    Path encrypted = encrypt(MILLION, plain);
    Path checkpoint = scratch.resolve("checkpoint");
    Path rekeyed = scratch.resolve("rekeyed");
    Path decrypted = scratch.resolve("decrypted");
    long tree = treeMegabytes(encrypted);
    run(MILLION, tree, "checkpoint", "--from", encrypted, "--out", checkpoint);
    run(MILLION, tree, "verify", "--from", encrypted, "--checkpoint", checkpoint);
    run(MILLION, tree, "migrate", "rekey", "--from", encrypted, "--to", rekeyed);
    run(MILLION, tree, "migrate", "decrypt", "--from", rekeyed, "--to", decrypted);

    // ZooKeeper's digest covers every path, value and Stat.
    assertThat(Folders.load(decrypted).getTreeDigest())
        .isEqualTo(Folders.load(plain).getTreeDigest())
        .isNotZero();
  }

  @Test
  void anInterruptedMigrationLeavesNothing() throws Exception {
    Path plain = write(250_000);
    Path target = Folders.unused();

    try (Child migrate =
        Cli.spawn(
            "migrate",
            "encrypt",
            "--owner",
            Fixture.copy().owner(),
            "--from",
            plain,
            "--to",
            target)) {
      migrate.awaitOutput("Writing:");
      migrate.terminate().failed();
    }

    assertThat(target).doesNotExist();
  }

  private Path encrypt(int nodes, Path plain) throws Exception {
    Path to = scratch.resolve("encrypted-" + nodes);
    // Measuring the tree uses ZooKeeper's loader, which deletes the empty log.
    run(
        nodes,
        treeMegabytes(plain),
        "migrate",
        "encrypt",
        "--from",
        plain,
        "--from-log",
        plain,
        "--to",
        to);
    return to;
  }

  /** Three levels, a thousand leaves to a parent, a hundred bytes to a leaf. */
  private static Path write(int nodes) throws Exception {
    DataTree tree = new DataTree();
    Folders.add(tree, "/services", "");
    for (int i = 0; i < nodes; i++) {
      String parent = "/services/service-" + i / 1000;
      if (i % 1000 == 0) {
        Folders.add(tree, parent, "");
      }
      Folders.add(
          tree,
          parent + "/instance-" + i,
          SampleTree.bytes("%0100d".formatted(i)),
          OPEN_ACL_UNSAFE);
    }
    return Folders.save(tree);
  }

  private static long treeMegabytes(Path dataDir) throws Exception {
    long before = usedHeap();
    DataTree tree = Folders.load(dataDir);
    try {
      return (usedHeap() - before) >> 20;
    } finally {
      Reference.reachabilityFence(tree);
    }
  }

  private static long usedHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  private List<String> run(int nodes, long treeMegabytes, Object... words) throws Exception {
    long heap = (long) (treeMegabytes * HEAP_MARGIN) + JVM_MEGABYTES;
    ProcessBuilder command =
        new ProcessBuilder("bash", "-c", "time \"$@\"", "bash", LAUNCHER.toString());
    Stream.of(words).map(String::valueOf).forEach(command.command()::add);
    command.command().addAll(List.of("--owner", owner.toString()));
    command.environment().put("SECUREKEEPER_JAVA_OPTS", "-Xmx" + heap + "m");
    command.environment().put("TIMEFORMAT", "%1R s elapsed, %1U s user, %1S s system");
    List<String> err;
    try (Child child = Child.start(command)) {
      err = child.await(Duration.ofMinutes(30)).succeeded().err().lines().toList();
    }
    System.out.printf(
        Locale.ROOT,
        "%,9d nodes  %-10s  %s; heap limit %d MB, ZooKeeper's tree %d MB%n",
        nodes,
        words[0].equals("migrate") ? words[1] : words[0],
        err.get(err.size() - 1),
        heap,
        treeMegabytes);
    return err;
  }
}

package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/**
 * Each command at two sizes, through the launcher. The heap is limited to a margin over what
 * ZooKeeper's own tree takes. Times are printed, and judged by the reader.
 */
@Tag("long")
class MillionNodesTest {
  private static final Path LAUNCHER =
      TestClusters.checkout().resolve("deploy/target/securekeeper/bin/securekeeper");
  private static final double HEAP_MARGIN = 1.25;
  private static final int JVM_MEGABYTES = 32;

  private Path owner;

  @Test
  void everyCommandRunsInTheHeapThatZooKeeperNeeds() throws Exception {
    owner = Folders.unused();
    OwnerFolder.init(owner, false, null, state -> {});
    for (int nodes : new int[] {250_000, 1_000_000}) {
      Path plain = write(nodes);
      Path encrypted = Folders.unused();
      Path checkpoint = Folders.unused();
      Path rekeyed = Folders.unused();
      Path decrypted = Folders.unused();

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
          encrypted);
      long tree = treeMegabytes(encrypted);
      run(nodes, tree, "checkpoint", "--from", encrypted, "--out", checkpoint);
      run(nodes, tree, "verify", "--from", encrypted, "--checkpoint", checkpoint);
      run(nodes, tree, "migrate", "rekey", "--from", encrypted, "--to", rekeyed);
      run(nodes, tree, "migrate", "decrypt", "--from", rekeyed, "--to", decrypted);

      DataTree result = Folders.load(decrypted);
      assertThat(result.getNodeCount()).isGreaterThan(nodes);
      // ZooKeeper's digest covers every path, value and Stat.
      assertThat(result.getTreeDigest()).isEqualTo(Folders.load(plain).getTreeDigest());
      for (Path folder : new Path[] {plain, encrypted, rekeyed, decrypted}) {
        Files.delete(Folders.newest(folder, "snapshot"));
      }
      Files.delete(checkpoint);
    }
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
    long bytes = usedHeap() - before;
    Reference.reachabilityFence(tree);
    return bytes >> 20;
  }

  private static long usedHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  private void run(int nodes, long treeMegabytes, Object... words) throws Exception {
    long heap = (long) (treeMegabytes * HEAP_MARGIN) + JVM_MEGABYTES;
    ProcessBuilder command = new ProcessBuilder(LAUNCHER.toString());
    Stream.of(words).map(String::valueOf).forEach(command.command()::add);
    command.command().addAll(List.of("--owner", owner.toString()));
    command.environment().put("SECUREKEEPER_JAVA_OPTS", "-Xmx" + heap + "m");
    long start = System.nanoTime();
    Child.run(command).succeeded();
    System.out.printf(
        Locale.ROOT,
        "%,9d nodes  %-18s %5.1f s  heap limit %d MB, ZooKeeper's tree %d MB%n",
        nodes,
        words[0].equals("migrate") ? words[1] : words[0],
        Duration.ofNanos(System.nanoTime() - start).toMillis() / 1000.0,
        heap,
        treeMegabytes);
  }
}

package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.Main;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/**
 * A backup beside writers, and its restore, each in a heap of 256 MB. {@code -Dnodes} sets the
 * size. Times are printed, and judged by the reader.
 */
@Tag("long")
class BackupSpeedTest {
  private static final int NODES = Integer.getInteger("nodes", 1_000_000);
  private static final int WRITERS = 4;

  /** At full size it is about the time between ZooKeeper's snapshots, which slow the writers. */
  private static final Duration BASELINE = Duration.ofSeconds(5 + NODES / 40_000);

  private static final byte[] KIB = new byte[1024];

  @TempDir private Path scratch;
  private Path owner;
  private final LongAdder writes = new LongAdder();
  private final AtomicLong longestWrite = new AtomicLong();
  private final AtomicBoolean done = new AtomicBoolean();

  @Test
  void nodesOfOneKibAreBackedUpAndRestoredInASmallHeap() throws Exception {
    String heap = "-Xmx" + (512 + NODES / 400) + "m";
    var options =
        TestClusters.forLongRun("backup-speed")
            .jvmFlags(heap)
            .set("securekeeper.ledgerMaxNodes", String.valueOf(2 * NODES));
    try (LocalCluster cluster = LocalCluster.open(options)) {
      owner = cluster.ownerDir();
      Replica replica = cluster.replica(1);
      Path plain = plainTree();
      Path encrypted = scratch.resolve("encrypted");
      run(heap, "migrate", "encrypt", "--from", plain, "--to", encrypted);
      PathUtils.deleteDirectory(plain);
      Folders.copy(encrypted, replica.dataDir());
      PathUtils.deleteDirectory(encrypted);
      cluster.startAll();
      Path file = scratch.resolve("backup");

      backUpBesideWriters(cluster, file);

      replica.kill();
      PathUtils.cleanDirectory(replica.dataDir());
      replica.start();
      long start = System.nanoTime();
      Outcome restored =
          run(
              "-Xmx256m",
              "restore",
              "--from",
              file,
              "--all",
              "--yes",
              "--servers",
              replica.address());
      print("restore --all, until the cluster serves: %.1f s", secondsSince(start));
      assertThat(restored.err()).contains("Checking: ", "Sending: ");
      try (ZooKeeper client = cluster.connect()) {
        assertThat(client.getAllChildrenNumber("/data")).isEqualTo(NODES + (NODES + 999) / 1000);
        assertThat(client.getData(leaf(NODES - 1), false, null)).isEqualTo(KIB);
      }
      cluster.stopAll();
      PathUtils.cleanDirectory(replica.dataDir());
    }
  }

  private void backUpBesideWriters(LocalCluster cluster, Path file) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Future<?>> writers = new ArrayList<>();
      for (int i = 0; i < WRITERS; i++) {
        int first = i;
        writers.add(threads.submit(() -> write(cluster, first)));
      }
      // The compilers must have settled before the speed is taken.
      rateOver(Duration.ofSeconds(20));
      double earlier = rateOver(BASELINE);
      longestWrite.set(0);
      long before = writes.sum();
      long start = System.nanoTime();
      Outcome backup = run("-Xmx256m", "backup", "--out", file);
      double seconds = secondsSince(start);
      double beside = (writes.sum() - before) / seconds;
      long longest = longestWrite.get();
      double later = rateOver(BASELINE);
      done.set(true);
      for (Future<?> writer : writers) {
        writer.get();
      }
      assertThat(backup.out()).contains("The ledger has proved it");
      print("backup of %,d nodes, %,d MB: %.1f s", NODES, Files.size(file) >> 20, seconds);
      print(
          "writes a second: %.0f before, %.0f after, %.0f beside it (%.0f%%); the longest took %d ms",
          earlier, later, beside, 200 * beside / (earlier + later), longest / 1_000_000);
    } finally {
      threads.shutdownNow();
    }
  }

  private Void write(LocalCluster cluster, int first) throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      Nodes.catchUp(client);
      for (long i = first; !done.get(); i += WRITERS) {
        long start = System.nanoTime();
        client.setData(leaf((int) (i * 7919 % NODES)), KIB, -1);
        longestWrite.accumulateAndGet(System.nanoTime() - start, Math::max);
        writes.increment();
      }
    }
    return null;
  }

  private double rateOver(Duration span) {
    long before = writes.sum();
    long start = System.nanoTime();
    await().pollDelay(span).atMost(span.plusMinutes(1)).until(() -> writes.sum() > before);
    return (writes.sum() - before) / secondsSince(start);
  }

  private static Path plainTree() throws Exception {
    DataTree tree = new DataTree();
    Folders.add(tree, "/data", "");
    for (int i = 0; i < NODES; i++) {
      if (i % 1000 == 0) {
        Folders.add(tree, "/data/" + i / 1000, "");
      }
      Folders.add(tree, leaf(i), KIB, OPEN_ACL_UNSAFE);
    }
    return Folders.save(tree);
  }

  private static String leaf(int number) {
    return "/data/" + number / 1000 + "/node-" + number;
  }

  /** The flags that the launcher gives this command's JVM. */
  private static List<String> tuning(Object command) throws IOException {
    String launcher = Files.readString(TestClusters.checkout().resolve("bin/securekeeper"));
    Matcher line = Pattern.compile(" " + command + "\\b.*\\) tuning=(.*) ;;").matcher(launcher);
    assertThat(line.find()).isTrue();
    return Pattern.compile("-[^ ']+")
        .matcher(line.group(1))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  private Outcome run(String heap, Object... words) throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder command = new ProcessBuilder("bash", "-c", "time \"$@\"", "bash", java, heap);
    if (words[0].equals("backup")) {
      command.command().add(command.command().indexOf(java), "nice");
    }
    command.command().addAll(tuning(words[0]));
    command.command().add(Main.class.getName());
    command.environment().put("TIMEFORMAT", "%1R s elapsed, %1U s user, %1S s system");
    command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Stream.concat(Stream.of(words), Stream.of("--owner", owner))
        .forEach(word -> command.command().add(word.toString()));
    try (Child child = Child.start(command)) {
      Outcome outcome = child.await(Duration.ofMinutes(30)).succeeded();
      print("%s: %s", words[0], outcome.err().lines().reduce("", (earlier, last) -> last));
      return outcome;
    }
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}

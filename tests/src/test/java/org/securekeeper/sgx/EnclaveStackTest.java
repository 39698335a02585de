package org.securekeeper.sgx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.CREATOR_ALL_ACL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.TestClusters;

/** An overflow ends the enclave on hardware, and the whole JVM in simulation. */
@OnSimulator
class EnclaveStackTest {
  private static final int STACK_BYTES = 128 << 10;

  /** The SDK fills a new stack with this, and the enclave a used one. */
  private static final char UNTOUCHED = 0xCC;

  /** Deeper than anything but a handshake goes. */
  private static final int HANDSHAKE_DEPTH = 16 << 10;

  private static final int MARKER_BYTES = 1024;

  @Test
  void halfOfEveryStackIsSpare() throws Exception {
    LocalCluster cluster = TestClusters.shared();
    try (ZooKeeper client = cluster.connect()) {
      String node =
          client.create(
              TestClusters.subtree(client) + "/n", null, CREATOR_ALL_ACL, PERSISTENT_SEQUENTIAL);
      client.getData(node, true, null);

      List<Integer> depths = stacks(cluster).stream().map(EnclaveStackTest::depth).toList();
      assertThat(depths).isNotEmpty();
      System.out.println("Deepest enclave stack, in bytes: " + Collections.max(depths));
      assertThat(Collections.max(depths)).isLessThan(STACK_BYTES / 2);
    }
  }

  /** The marker is the deepest thing that the client's handshake left, where its keys are made. */
  @Test
  void whatAClientLeftOnTheStackGoesWhenItDoes() throws Exception {
    LocalCluster cluster = TestClusters.shared();
    List<String> markers;
    try (ZooKeeper client = cluster.connect()) {
      client.exists("/", false);
      markers = markers(cluster);
    }
    assertThat(markers).isNotEmpty();
    // Other tests' clients may stay, but at least this one's enclave is now clean.
    await().atMost(Duration.ofMinutes(1)).until(() -> !markers(cluster).containsAll(markers));
  }

  private static List<String> markers(LocalCluster cluster) throws IOException {
    return stacks(cluster).stream()
        .filter(stack -> depth(stack) > HANDSHAKE_DEPTH)
        .map(stack -> stack.substring(STACK_BYTES - depth(stack)).substring(0, MARKER_BYTES))
        .toList();
  }

  private static int depth(String stack) {
    return stack.replaceFirst("^" + UNTOUCHED + "+", "").length();
  }

  /** One character for each byte. */
  private static List<String> stacks(LocalCluster cluster) throws IOException {
    Path process = Path.of("/proc/" + cluster.replica(1).pid());
    List<String> stacks = new ArrayList<>();
    try (RandomAccessFile memory = new RandomAccessFile(process.resolve("mem").toFile(), "r")) {
      for (String mapping : Files.readAllLines(process.resolve("maps"))) {
        String[] fields = mapping.split("[- ]", 3);
        long start = Long.parseUnsignedLong(fields[0], 16);
        if (fields[2].startsWith("rw")
            && Long.parseUnsignedLong(fields[1], 16) - start == STACK_BYTES) {
          byte[] stack = new byte[STACK_BYTES];
          memory.seek(start);
          memory.readFully(stack);
          stacks.add(new String(stack, ISO_8859_1));
        }
      }
    }
    return stacks.stream().filter(stack -> stack.charAt(0) == UNTOUCHED).toList();
  }
}

package org.securekeeper.sgx;

import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.CREATOR_ALL_ACL;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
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

  /** The SDK fills a new stack with this. */
  private static final byte UNTOUCHED = (byte) 0xCC;

  @Test
  void halfOfEveryStackIsSpare() throws Exception {
    LocalCluster cluster = TestClusters.shared();
    try (ZooKeeper client = cluster.connect()) {
      String node =
          client.create(
              TestClusters.subtree(client) + "/n", null, CREATOR_ALL_ACL, PERSISTENT_SEQUENTIAL);
      client.getData(node, true, null);

      List<Integer> depths = stackDepths(Path.of("/proc/" + cluster.replica(1).pid()));
      assertThat(depths).isNotEmpty();
      System.out.println("Deepest enclave stack, in bytes: " + Collections.max(depths));
      assertThat(Collections.max(depths)).isLessThan(STACK_BYTES / 2);
    }
  }

  private static List<Integer> stackDepths(Path process) throws IOException {
    List<Integer> depths = new ArrayList<>();
    try (RandomAccessFile memory = new RandomAccessFile(process.resolve("mem").toFile(), "r")) {
      for (String mapping : Files.readAllLines(process.resolve("maps"))) {
        String[] fields = mapping.split("[- ]", 3);
        long start = Long.parseUnsignedLong(fields[0], 16);
        if (fields[2].startsWith("rw")
            && Long.parseUnsignedLong(fields[1], 16) - start == STACK_BYTES) {
          byte[] stack = new byte[STACK_BYTES];
          memory.seek(start);
          memory.readFully(stack);
          int spare = 0;
          while (spare < STACK_BYTES && stack[spare] == UNTOUCHED) {
            spare++;
          }
          if (spare > 0) {
            depths.add(STACK_BYTES - spare);
          }
        }
      }
    }
    return depths;
  }
}

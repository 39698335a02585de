package org.securekeeper.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.metric;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.BriefClient.Leaves;

/** Connections come and go, half of them cut midway, and leave nothing behind. */
class ChurnTest {
  private static final int WARM = 16;
  private static final int THREADS = 4;

  @Test
  void hundredsLeaveNoEnclaveOrDescriptor() throws Exception {
    try (LocalCluster cluster = start()) {
      Replica replica = cluster.replica(1);
      churn(cluster, 16);
      long descriptors = descriptors(replica);
      churn(cluster, 240);
      awaitRest(replica, descriptors);
    }
  }

  @Test
  @Tag("long")
  void aHundredThousandLeaveNoNativeMemoryEither() throws Exception {
    try (LocalCluster cluster = start()) {
      Replica replica = cluster.replica(1);
      churn(cluster, 8_000);
      long descriptors = descriptors(replica);
      long before = residentKib(replica);
      churn(cluster, 100_000);
      awaitRest(replica, descriptors);
      long after = residentKib(replica);
      System.out.printf("Resident: %d KiB before, %d KiB after%n", before, after);
      // Room for the JIT compiler, and less than a leak of 170 bytes a connection would take.
      assertThat(after - before).isLessThan(16 << 10);
    }
  }

  /** The Java heap is resident from the start, so growth is native. */
  private static LocalCluster start() throws Exception {
    return LocalCluster.start(
        TestClusters.options("churn")
            .jvmFlags("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch")
            .set("forceSync", "no")
            .set("maxSessionTimeout", "4000")
            .set("securekeeper.warmEnclaves", String.valueOf(WARM)));
  }

  private static void churn(LocalCluster cluster, int connections) throws Exception {
    BriefClient brief = new BriefClient(cluster);
    List<Callable<Void>> clients = new ArrayList<>();
    for (int i = 0; i < connections; i++) {
      // Four in eight take one of the ways to leave midway.
      Leaves leaves = List.of(Leaves.values()).get(Math.min(i % 8, 4));
      clients.add(
          () -> {
            brief.visit(leaves);
            return null;
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Void> client : threads.invokeAll(clients)) {
        client.get();
      }
    } finally {
      threads.shutdownNow();
    }
    eventually().until(() -> metric(cluster.replica(1), "enclaves_in_use") == 0);
  }

  private static void awaitRest(Replica replica, long descriptors) throws IOException {
    eventually().untilAsserted(() -> assertThat(metric(replica, "enclaves")).isEqualTo(WARM));
    // A snapshot may open one more log file.
    eventually()
        .untilAsserted(() -> assertThat(descriptors(replica)).isLessThanOrEqualTo(descriptors + 1));
    assertThat(metric(replica, "enclave_deaths")).isZero();
    assertThat(metric(replica, "handshake_failures")).isPositive();
  }

  private static long descriptors(Replica replica) throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/" + replica.pid() + "/fd"))) {
      return open.count();
    }
  }

  private static long residentKib(Replica replica) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + replica.pid() + "/status")).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}

package org.securekeeper.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.faults.History.Operation;
import org.securekeeper.faults.History.Result;
import org.securekeeper.faults.Workload.Created;
import org.securekeeper.faults.Workload.Seen;

/** What must hold once the faults are over and the clients have stopped. */
final class Verdict {
  private static final String MISMATCHES = "digest_mismatches_count";

  private Verdict() {}

  /** Leaves the cluster stopped. */
  static void check(Cluster cluster, Workload workload) throws Exception {
    List<Operation> history = new ArrayList<>(workload.writes);
    for (Replica replica : cluster.replicas()) {
      try (ZooKeeper client = cluster.connect(replica)) {
        history.addAll(finalReads(client, workload.registers));
        if (replica.id() == 1) {
          checkCreates(client, workload);
        }
      }
      assertThat(Mntr.read(replica, "securekeeper_integrity_failures")).isZero();
      // The log, unlike the metric, outlasts a restart.
      assertThat(Files.readAllLines(replica.log()))
          .noneMatch(line -> line.contains("The ledger contradicts this host"));
    }
    History.check(history, cluster.dir()).succeeded();
    checkReads(workload);
    checkDigests(cluster);
  }

  private static List<Operation> finalReads(ZooKeeper client, int registers) throws Exception {
    List<Operation> found = new ArrayList<>();
    for (int register = 0; register < registers; register++) {
      long start = System.nanoTime();
      client.sync(Workload.path(register));
      Seen seen = Workload.read(client, register);
      long end = System.nanoTime();
      found.add(new Operation(register, start, end, Result.FOUND, seen.version(), seen.value(), 0));
    }
    return found;
  }

  private static void checkCreates(ZooKeeper client, Workload workload) throws Exception {
    Map<Integer, List<Created>> byRegister =
        workload.creates.stream().collect(groupingBy(Created::register));
    for (int register = 0; register < workload.registers; register++) {
      assertThat(client.getChildren(Workload.path(register), false).stream().map(Verdict::number))
          .as("sequence numbers below register %d", register)
          .doesNotHaveDuplicates();
      List<Created> acknowledged = new ArrayList<>(byRegister.getOrDefault(register, List.of()));
      acknowledged.sort(Comparator.comparing(created -> number(created.path())));
      long latestStart = Long.MIN_VALUE;
      for (Created created : acknowledged) {
        assertThat(new String(client.getData(created.path(), false, null), UTF_8))
            .isEqualTo(String.valueOf(created.value()));
        assertThat(created.end())
            .as("%s ended before a create with a lower number began", created)
            .isGreaterThan(latestStart);
        latestStart = Math.max(latestStart, created.start());
      }
    }
  }

  /** ZooKeeper's reads may be stale, but each is of a write that was not refused. */
  private static void checkReads(Workload workload) {
    Set<Seen> possible =
        workload.writes.stream()
            .filter(write -> write.result() != Result.BAD_VERSION)
            .map(write -> new Seen(write.register(), write.version() + 1, write.newValue()))
            .collect(toSet());
    assertThat(workload.reads)
        .isNotEmpty()
        .allMatch(seen -> possible.contains(seen) || seen.equals(new Seen(seen.register(), 0, 0)));
  }

  private static void checkDigests(Cluster cluster) throws Exception {
    // Each replica compares its digest with the leader's at each transaction. Earlier mismatches
    // say nothing: ZooKeeper also reports one while it catches up over a fuzzy snapshot.
    for (Replica replica : cluster.replicas()) {
      long before = Mntr.read(replica, MISMATCHES);
      cluster.connect(replica).close(); // Two transactions, which change no node.
      assertThat(Mntr.read(replica, MISMATCHES)).as("digest in %s", replica).isEqualTo(before);
    }
    cluster.stopAll();
    Set<Long> digests = new HashSet<>();
    for (Replica replica : cluster.replicas()) {
      digests.add(new StoredTree(replica).tree.getTreeDigest());
    }
    assertThat(digests).as("digests of the replicas' data folders").hasSize(1).doesNotContain(0L);
  }

  private static int number(String name) {
    return Integer.parseInt(name.substring(name.length() - 10));
  }
}

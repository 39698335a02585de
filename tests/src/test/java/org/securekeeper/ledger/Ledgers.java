package org.securekeeper.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.core.ConditionFactory;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;

/** What the tests of the ledger ask of a cluster. */
final class Ledgers {
  static final String ALARM = "The ledger contradicts this host";

  private Ledgers() {}

  static ConditionFactory patiently() {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .ignoreExceptionsMatching(
            e -> e instanceof IOException || e instanceof KeeperException.ConnectionLossException);
  }

  static long metric(Replica replica, String name) {
    return patiently().until(() -> Mntr.read(replica, "securekeeper_ledger_" + name), any -> true);
  }

  /** Reads through a client that may be between two connections. */
  static String read(ZooKeeper client, String path) {
    return patiently().until(() -> Nodes.read(client, path), any -> true);
  }

  /** Waits until the replica says that only the owner can help it. */
  static void awaitNeedOfRecovery(Replica replica) {
    patiently().until(() -> replica.ask("srvr").contains("securekeeper ledger recover"));
    assertThat(replica.serves()).isFalse();
  }

  static void awaitNeedOfTheService(Replica replica) {
    patiently().until(() -> replica.ask("srvr").contains("waits for the owner's service"));
  }

  /** A replica that serves no client shows no mode, but its metrics do. */
  static Replica leader(LocalCluster cluster) {
    return cluster.replicas().stream().filter(Ledgers::leads).findAny().orElseThrow();
  }

  static boolean leads(Replica replica) {
    try {
      return replica.ask("mntr").contains("zk_server_state\tleader");
    } catch (IOException down) {
      return false;
    }
  }

  static void recover(LocalCluster cluster) throws IOException, InterruptedException {
    patiently()
        .until(
            () -> Cli.run("ledger", "recover", "--owner", cluster.ownerDir(), "--yes").exit() == 0);
    cluster.startAll();
  }

  /** The log holds every run of a replica, which its metrics do not. */
  static void assertNoAlarm(LocalCluster cluster) throws IOException {
    for (Replica replica : cluster.replicas()) {
      assertThat(Files.readAllLines(replica.log())).noneMatch(line -> line.contains(ALARM));
    }
  }

  static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file)));
      }
    }
  }

  static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}

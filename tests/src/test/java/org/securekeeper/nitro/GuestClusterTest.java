package org.securekeeper.nitro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.KeeperException.ConnectionLossException;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;

/** What a guest gives that a library in the JVM cannot. */
class GuestClusterTest {
  private static final int CHUNK = 1 << 20;

  private final String value = UUID.randomUUID().toString();

  @Test
  void noKeyIsInTheJvmWhereTheGuestAndTheSoftwareBackendHaveOne() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(options(Backend.NITRO_SIM));
        ZooKeeper client = cluster.connect()) {
      MarkerSearch search = useAndSearch(cluster, client);
      Replica replica = cluster.replica(1);
      assertThat(inMemory(replica.pid(), search)).containsExactly("public owner key");
      assertThat(inMemory(guestOf(replica), search)).contains("epoch secret");
    }
    try (LocalCluster cluster = LocalCluster.start(options(Backend.SOFTWARE));
        ZooKeeper client = cluster.connect()) {
      MarkerSearch search = useAndSearch(cluster, client);
      assertThat(inMemory(cluster.replica(1).pid(), search)).contains("epoch secret", "plaintext");
    }
  }

  @Test
  void aGuestThatDiesIsStartedAndAttestedAgain() throws Exception {
    ClusterOptions options = options(Backend.NITRO_SIM).afterCrash(AfterCrash.WITNESS);
    try (LocalCluster cluster = LocalCluster.start(options)) {
      Replica replica = cluster.replica(1);
      try (ZooKeeper client = cluster.connect()) {
        Nodes.create(client, "/node", value);
        Nodes.create(client, "/node/n-", "", PERSISTENT_SEQUENTIAL);
      }
      long jvm = replica.pid();
      long guest = guestOf(replica);
      cluster.stopAttestationService();
      Path log = replica.stateDir().resolve("guest.log");
      Files.delete(log);
      Files.createDirectory(log);
      replica.killGuest();
      soon().until(() -> replica.ask("srvr"), said -> said.contains("Cannot start the guest"));
      Files.delete(log);
      soon()
          .until(() -> replica.ask("srvr"), said -> said.contains("cannot reach the attestation"));
      assertThat(guestOf(replica)).isNotEqualTo(guest);

      cluster.startAttestationService();
      replica.awaitServing();
      try (ZooKeeper client = cluster.connect()) {
        assertThat(soon().until(() -> Nodes.read(client, "/node"), read -> true)).isEqualTo(value);
        assertThat(Nodes.create(client, "/node/n-", "", PERSISTENT_SEQUENTIAL)).endsWith("001");
      }
      assertThat(replica.pid()).isEqualTo(jvm);
    }
  }

  /** With no owner's service, so only the guests can have kept the keys and the seats. */
  @Test
  void theClusterOutlivesAllItsJvmsWithItsSessions() throws Exception {
    ClusterOptions options = options(Backend.NITRO_SIM).replicas(3).afterCrash(AfterCrash.ASK);
    try (LocalCluster cluster = LocalCluster.start(options);
        ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/lock", value, EPHEMERAL);
      Nodes.create(client, "/count", "");
      long generation = Mntr.read(cluster.replica(1), "securekeeper_ledger_generation");
      cluster.stopAttestationService();

      AtomicInteger acknowledged = new AtomicInteger();
      for (int i = 0; i < 5000; i++) {
        client.setData(
            "/count",
            new byte[0],
            -1,
            (code, path, context, stat) -> acknowledged.addAndGet(code == 0 ? 1 : 0),
            null);
      }
      soon().pollInterval(Duration.ofMillis(1)).until(() -> acknowledged.get() > 100);
      cluster.replicas().parallelStream().forEach(Replica::killJvm);
      cluster.startAll();

      assertThat(
              soon().until(() -> client.exists("/lock", false), stat -> true).getEphemeralOwner())
          .isEqualTo(client.getSessionId());
      assertThat(client.setData("/count", new byte[0], -1).getVersion())
          .isGreaterThan(acknowledged.get());
      for (Replica replica : cluster.replicas()) {
        assertThat(Files.readString(replica.log())).contains("The ledger has outlived");
        assertThat(Mntr.read(replica, "securekeeper_ledger_generation")).isEqualTo(generation);
        assertThat(Mntr.read(replica, "securekeeper_ledger_lies")).isZero();
      }
    }
  }

  private static ClusterOptions options(Backend backend) {
    return TestClusters.options("guest").backend(backend).jvmFlags("-Xmx96m");
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(2)).ignoreException(ConnectionLossException.class);
  }

  private static long guestOf(Replica replica) throws IOException {
    return Long.parseLong(Files.readString(replica.stateDir().resolve("guest.pid")).strip());
  }

  private MarkerSearch useAndSearch(LocalCluster cluster, ZooKeeper client) throws Exception {
    String node = Nodes.create(client, "/" + value, value, PERSISTENT_SEQUENTIAL);
    assertThat(Nodes.read(client, node)).isEqualTo(value);
    OwnerState state = OwnerFolder.open(cluster.ownerDir()).read();
    byte[] keyset = state.keyset().encode();
    return new MarkerSearch()
        .add("name secret", Arrays.copyOfRange(keyset, 24, 56))
        .add("epoch secret", Arrays.copyOfRange(keyset, keyset.length - 32, keyset.length))
        .add("plaintext", value.getBytes(UTF_8))
        .add("public owner key", state.ownerKey().publicKey());
  }

  /** Every page that the process can write: heap, stacks, direct buffers and native memory. */
  private static Set<String> inMemory(long pid, MarkerSearch search) throws IOException {
    Set<String> found = new TreeSet<>();
    try (RandomAccessFile memory = new RandomAccessFile("/proc/" + pid + "/mem", "r")) {
      for (String mapping : Files.readAllLines(Path.of("/proc/" + pid + "/maps"))) {
        String[] fields = mapping.split("[- ]", 3);
        long end = fields[2].startsWith("rw") ? Long.parseLong(fields[1], 16) : 0;
        // Chunks overlap, for a secret that lies across two.
        for (long at = end == 0 ? 0 : Long.parseLong(fields[0], 16); at < end; at += CHUNK - 4096) {
          byte[] chunk = new byte[(int) Math.min(CHUNK, end - at)];
          memory.seek(at);
          try {
            memory.readFully(chunk);
          } catch (IOException e) {
            if (Files.readAllLines(Path.of("/proc/" + pid + "/maps")).contains(mapping)) {
              throw e;
            }
          }
          found.addAll(search.in(chunk));
        }
      }
    }
    return found;
  }
}

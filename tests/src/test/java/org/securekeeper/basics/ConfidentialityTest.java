package org.securekeeper.basics;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.cluster.Nodes.read;
import static org.securekeeper.cluster.Nodes.write;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** What clients write is nowhere on the host, where stock ZooKeeper has all of it. */
class ConfidentialityTest {
  private static final List<String> STORED =
      List.of("name", "payload", "new payload", "ephemeral", "prefix", "sequential payload");
  private static final List<String> NEVER_STORED = List.of("missing name", "refused payload");

  private final Map<String, String> markers =
      Stream.concat(STORED.stream(), NEVER_STORED.stream())
          .collect(Collectors.toMap(label -> label, label -> UUID.randomUUID().toString()));
  private final MarkerSearch search = new MarkerSearch();

  @TempDir Path dumps;

  @BeforeEach
  void searchForTheMarkers() {
    markers.forEach((label, marker) -> search.add(label, marker.getBytes(UTF_8)));
  }

  @Test
  void noReplicaHoldsAMarkerInItsFilesOrItsHeap() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(keepingGarbage("markers").replicas(3))) {
      useMarkers(cluster);
      for (Replica replica : cluster.replicas()) {
        assertThat(search.in(replica.dir())).as("files of %s", replica).isEmpty();
      }
      // Without isolation a sealed file is as good as the keys, so it must stay off the heap too.
      Replica leader = cluster.leader().orElseThrow();
      for (Replica replica : List.of(leader, cluster.replica(leader.id() % 3 + 1))) {
        search.add("sealed file", middleOfSealedFile(replica.stateDir()));
        assertThat(search.in(replica.stateDir())).containsExactly("sealed file");
        assertThat(inHeapOf(replica)).as("heap of %s", replica).isEmpty();
      }
    }
  }

  @Test
  void stockHoldsThemAll() throws Exception {
    try (StockCluster cluster =
        StockCluster.start(keepingGarbage("markers-stock"), StockCluster.Transport.TLS_JDK)) {
      useMarkers(cluster);
      Replica replica = cluster.replica(1);
      assertThat(search.in(replica.dir())).containsAll(STORED);
      assertThat(inHeapOf(replica)).containsAll(STORED).containsAll(NEVER_STORED);
    }
  }

  @Test
  void theSearchSeesThroughEncodings() {
    for (String before : List.of("/", "/a", "/ab")) {
      String text = before + markers.get("name") + "/more";
      byte[] bytes = text.getBytes(UTF_8);
      String hex = HexFormat.of().formatHex(bytes);
      for (String form : List.of(text, hex, Base64.getUrlEncoder().encodeToString(bytes))) {
        assertThat(search.in(form.getBytes(UTF_8))).containsExactly("name");
        assertThat(search.in(form.getBytes(UTF_16LE))).containsExactly("name");
      }
    }
  }

  /** The Epsilon collector never frees or moves an object, so a dump has all that ever was. */
  private static ClusterOptions keepingGarbage(String name) {
    return TestClusters.options(name)
        .jvmFlags("-XX:-UseSerialGC", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC")
        .jvmFlags("-Xmx1g")
        .set("snapCount", "4");
  }

  private void useMarkers(Cluster cluster) throws Exception {
    for (Replica replica : cluster.replicas()) {
      try (ZooKeeper client = cluster.connect(replica)) {
        String path =
            Nodes.create(client, "/" + markers.get("name") + replica.id(), markers.get("payload"));
        client.getData(path, true, null);
        write(client, path, markers.get("new payload"));
        Nodes.create(client, path + "/" + markers.get("ephemeral"), "", EPHEMERAL);
        String value = markers.get("sequential payload");
        String numbered =
            Nodes.create(client, path + "/" + markers.get("prefix"), value, PERSISTENT_SEQUENTIAL);
        assertThat(read(client, numbered)).isEqualTo(value);
        assertThat(client.getChildren(path, true)).hasSize(2);
        assertThat(client.exists("/" + markers.get("missing name"), true)).isNull();
        assertThatThrownBy(() -> Nodes.create(client, path, markers.get("refused payload")))
            .isInstanceOf(KeeperException.NodeExistsException.class);
      }
    }
    for (Replica replica : cluster.replicas()) {
      await("a snapshot with data")
          .atMost(Duration.ofMinutes(1))
          .until(() -> snapshots(replica) > 1);
    }
  }

  private static long snapshots(Replica replica) throws Exception {
    try (Stream<Path> files = Files.list(replica.dataDir().resolve("version-2"))) {
      return files.filter(file -> file.getFileName().toString().startsWith("snapshot.")).count();
    }
  }

  private Set<String> inHeapOf(Replica replica) throws Exception {
    Path dump = dumps.resolve(replica.id() + ".hprof");
    Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    Child.run(jcmd, replica.pid(), "GC.heap_dump", "-all", '"' + dump.toString() + '"').succeeded();
    assertThat(Files.size(dump)).isGreaterThan(10_000_000);
    return search.in(dump);
  }

  private static byte[] middleOfSealedFile(Path dir) throws Exception {
    String measurement = HexFormat.of().formatHex(TestClusters.backend().measurement());
    byte[] sealed = Files.readAllBytes(dir.resolve(measurement + ".sealed"));
    return Arrays.copyOfRange(sealed, sealed.length / 2, sealed.length / 2 + 32);
  }
}

package org.securekeeper.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.cluster.Nodes.read;
import static org.securekeeper.cluster.Nodes.write;

import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The host edits a stopped replica's data. Each node that it touched fails, and no other. */
class DamageTest {
  private static final String FAILURES = "securekeeper_integrity_failures";
  private static final List<String> NODES =
      List.of(
          "/values",
          "/values/intact",
          "/values/flipped",
          "/values/flipped/child",
          "/values/cut",
          "/values/blanked",
          "/values/swapped",
          "/values/epoch",
          "/gone",
          "/gone/flipped",
          "/names",
          "/names/intact",
          "/names/misspelt",
          "/names/misspelt/child");

  private static final Map<String, String> STORED_PATHS = new HashMap<>();
  private static LocalCluster cluster;
  private static Replica replica;
  private static ZooKeeper client;

  @BeforeAll
  static void writeThenDamage() throws Exception {
    // The ledger would call these edits lies, which LiesTest covers.
    cluster = LocalCluster.start(TestClusters.options("damage").ledger(false));
    replica = cluster.replica(1);
    Map<String, Stat> stats = new HashMap<>();
    try (ZooKeeper writer = cluster.connect()) {
      for (String path : NODES) {
        stats.put(path, writer.exists(Nodes.create(writer, path, "value of " + path), false));
      }
    }
    replica.stop();
    StoredTree stored = new StoredTree(replica);
    stats.forEach((path, stat) -> STORED_PATHS.put(path, stored.find(stat)));
    damage(stored);
    stored.save();
    cluster.startAll();
    client = cluster.connect();
  }

  private static void damage(StoredTree stored) throws KeeperException {
    flipBit(stored, "/values/flipped", 50);
    flipBit(stored, "/gone/flipped", 50);
    flipBit(stored, "/values/epoch", 1);
    String cut = STORED_PATHS.get("/values/cut");
    stored.setData(cut, Arrays.copyOf(stored.data(cut), 80));
    stored.setData(STORED_PATHS.get("/values/blanked"), new byte[0]);
    stored.setData(
        STORED_PATHS.get("/values/swapped"), stored.data(STORED_PATHS.get("/values/intact")));

    StringBuilder name = new StringBuilder(STORED_PATHS.get("/names/misspelt"));
    int at = name.length() - 10;
    name.setCharAt(at, name.charAt(at) == 'A' ? 'B' : 'A');
    stored.rename(STORED_PATHS.put("/names/misspelt", name.toString()), name.toString());
  }

  private static void flipBit(StoredTree stored, String path, int index) throws KeeperException {
    byte[] data = stored.data(STORED_PATHS.get(path));
    data[index] ^= 1;
    stored.setData(STORED_PATHS.get(path), data);
  }

  @AfterAll
  static void stop() throws Exception {
    try (LocalCluster closing = cluster) {
      client.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"flipped", "cut", "blanked", "swapped"})
  void aDamagedValueFailsAloneAndCanBeOverwritten(String name) throws Exception {
    String path = "/values/" + name;
    long failures = Mntr.read(replica, FAILURES);
    assertThatThrownBy(() -> read(client, path))
        .isInstanceOf(KeeperException.DataInconsistencyException.class);
    assertOperatorIsTold(path, failures);

    assertThat(client.getChildren("/values", false)).hasSize(6).contains(name, "intact");
    for (String other : List.of("/values", "/values/intact", "/values/flipped/child")) {
      assertThat(read(client, other)).isEqualTo("value of " + other);
    }
    write(client, path, "repaired");
    assertThat(read(client, path)).isEqualTo("repaired");
  }

  /** The value could be newer than the replica's keys, so the replica first asks the owner. */
  @Test
  void aDamagedEpochCountsAsDamageOnceTheOwnerDisownsIt() throws Exception {
    long failures = Mntr.read(replica, FAILURES);
    try (ZooKeeper reader = cluster.connect()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> read(reader, "/values/epoch"))
                      .isInstanceOf(KeeperException.DataInconsistencyException.class));
    }
    assertOperatorIsTold("/values/epoch", failures);
  }

  @Test
  void aDamagedValueCanBeDeleted() throws Exception {
    client.delete("/gone/flipped", -1);
    assertThat(client.getChildren("/gone", false)).isEmpty();
  }

  @Test
  void aDamagedNameHidesItsSubtreeAndNothingElse() throws Exception {
    long failures = Mntr.read(replica, FAILURES);
    assertThat(client.getChildren("/names", false)).containsExactly("intact");
    assertOperatorIsTold("/names/misspelt", failures);

    assertThat(client.exists("/names/misspelt", false)).isNull();
    assertThat(client.exists("/names/misspelt/child", false)).isNull();
    assertThat(read(client, "/names/intact")).isEqualTo("value of /names/intact");
  }

  private static void assertOperatorIsTold(String path, long failuresBefore) throws Exception {
    assertThat(Mntr.read(replica, FAILURES)).isEqualTo(failuresBefore + 1);
    assertThat(Files.readString(replica.log(), ISO_8859_1))
        .contains("integrity check at " + STORED_PATHS.get(path))
        .doesNotContain(path);
  }
}

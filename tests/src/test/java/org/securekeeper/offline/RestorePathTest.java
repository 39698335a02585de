package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.offline.Codec;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** {@code restore --path}, on a cluster of the owner that made the committed file of format 1. */
class RestorePathTest {
  private static final Path FIXTURE =
      TestClusters.checkout().resolve("tests/src/test/resources/trail-and-backup-1");

  private static LocalCluster cluster;

  @BeforeAll
  static void start() throws Exception {
    ClusterOptions options = TestClusters.options("restore-path");
    Path owner;
    try (LocalCluster empty = LocalCluster.open(options)) {
      owner = empty.ownerDir();
    }
    PathUtils.cleanDirectory(owner);
    Files.copy(FIXTURE.resolve("owner.json"), owner.resolve("owner.json"));
    cluster = LocalCluster.start(options);
  }

  @AfterAll
  static void stop() throws Exception {
    cluster.close();
  }

  @Test
  void aFileOfFormat1ComesBackByItsPathsAndNotWhole() throws Exception {
    Path file = FIXTURE.resolve("backup");
    assertThat(run("restore", "--from", file, "--all").failed().err()).contains("--path /");

    assertThat(restore(file, "/").out()).contains("create /secrets\n", "No ledger has proved it");

    try (ZooKeeper client = cluster.connect()) {
      assertThat(Nodes.read(client, "/secrets")).isEqualTo("plum");
      assertThat(client.getACL("/secrets", null)).isEqualTo(OPEN_ACL_UNSAFE);
    }
    assertThat(restore(file, "/secrets").out()).contains("already");
  }

  @Test
  void damagedValuesAndAclsAreSetBack() throws Exception {
    List<String> paths = List.of("/damaged/value", "/damaged/acl", "/damaged/both");
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/damaged", "");
      for (String path : paths) {
        Nodes.create(client, path, "good");
      }
    }
    Path file = Folders.unused();
    run("backup", "--out", file).succeeded();
    cluster.stopAll();
    damage(List.of("/damaged/value", "/damaged/both"), List.of("/damaged/acl", "/damaged/both"));
    cluster.startAll();

    assertThat(restore(file, "/damaged").out().lines())
        .filteredOn(line -> line.contains(" /"))
        .containsExactlyInAnyOrder(
            "set    /damaged/value",
            "setACL /damaged/acl",
            "set    /damaged/both",
            "setACL /damaged/both");

    try (ZooKeeper client = cluster.connect()) {
      for (String path : paths) {
        assertThat(Nodes.read(client, path)).isEqualTo("good");
        assertThat(client.getACL(path, null)).isEqualTo(OPEN_ACL_UNSAFE);
      }
    }
  }

  private static void damage(List<String> values, List<String> acls) throws Exception {
    Path dataDir = cluster.replica(1).dataDir();
    DataTree tree = Folders.load(dataDir);
    OwnerState state = OwnerFolder.open(cluster.ownerDir()).read();
    try (Codec codec = Codec.of(state.keyset().encode(), state.policy())) {
      for (String path : values) {
        byte[] stored = tree.getNode(codec.storedPath(path)).getData();
        stored[stored.length - 1] ^= 1;
      }
      for (String path : acls) {
        List<ACL> forged = List.of(new ACL(Perms.ALL, new Id("digest", "forged:id")));
        tree.setACL(codec.storedPath(path), forged, 0);
      }
    }
    Path files = dataDir.resolve("version-2");
    Path snapshot = files.resolve("snapshot." + Long.toHexString(tree.lastProcessedZxid));
    new FileSnap(files.toFile()).serialize(tree, Map.of(), snapshot.toFile(), false);
  }

  private static Outcome restore(Path file, String path) {
    return run("restore", "--from", file, "--path", path, "--yes").succeeded();
  }

  private static Outcome run(Object... words) {
    return Cli.run(
        Stream.concat(Stream.of(words), Stream.of("--owner", cluster.ownerDir())).toArray());
  }
}

package org.securekeeper.offline;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.Util;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** Reads, forges and copies data folders with ZooKeeper's own classes, not the product's. */
final class Folders {
  private Folders() {}

  /** A path at which nothing exists yet. The space is there on purpose. */
  static Path unused() {
    return TestClusters.newFolder("offline").resolve("new folder");
  }

  static DataTree load(Path dataDir) throws IOException {
    DataTree tree = new DataTree();
    FileTxnSnapLog files = new FileTxnSnapLog(dataDir.toFile(), dataDir.toFile());
    try {
      files.restore(tree, new HashMap<>(), (header, body, digest) -> {});
    } finally {
      files.close();
    }
    return tree;
  }

  /** A folder with one snapshot, whose checksum is right whatever the tree holds. */
  static Path save(DataTree tree, Map<Long, Integer> sessions) throws IOException {
    Path folder = unused();
    Path files = Files.createDirectories(folder.resolve("version-2"));
    String zxid = Long.toHexString(tree.lastProcessedZxid);
    new FileSnap(files.toFile())
        .serialize(tree, sessions, files.resolve("snapshot." + zxid).toFile(), false);
    // As a crash leaves one. ZooKeeper's own loader would delete it.
    Files.createFile(files.resolve("log." + Long.toHexString(tree.lastProcessedZxid + 1)));
    return folder;
  }

  static Path save(DataTree tree) throws IOException {
    return save(tree, Map.of());
  }

  static void add(DataTree tree, String path, String data) throws KeeperException {
    add(tree, path, SampleTree.bytes(data), ZooDefs.Ids.OPEN_ACL_UNSAFE);
  }

  static void add(DataTree tree, String path, byte[] data, List<ACL> acl) throws KeeperException {
    long zxid = tree.lastProcessedZxid + 1;
    tree.createNode(path, data, acl, 0, -1, zxid, 1_000);
    tree.lastProcessedZxid = zxid;
  }

  static Path copy(Path from) throws IOException {
    Path to = unused();
    copy(from, to);
    return to;
  }

  static void copy(Path from, Path to) throws IOException {
    for (Path file : files(from)) {
      Path target = to.resolve(from.relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
  }

  /** The "snapshot" or "log" with the highest zxid. */
  static Path newest(Path dataDir, String prefix) throws IOException {
    return files(dataDir).stream()
        .filter(file -> file.getFileName().toString().startsWith(prefix))
        .max(
            Comparator.comparingLong(
                file -> Util.getZxidFromName(file.getFileName().toString(), prefix)))
        .orElseThrow();
  }

  /** Every file's name, time and content. */
  static Map<Path, String> fingerprint(Path folder) throws IOException {
    Map<Path, String> all = new TreeMap<>();
    for (Path file : files(folder)) {
      all.put(
          file, Files.getLastModifiedTime(file) + " " + Arrays.hashCode(Files.readAllBytes(file)));
    }
    return all;
  }

  static Outcome migrate(String how, Path owner, Path from, Path to, Object... more) {
    Stream<Object> words = Stream.of("migrate", how, "--owner", owner, "--from", from, "--to", to);
    return Cli.run(Stream.concat(words, Stream.of(more)).toArray());
  }

  /** Migrates into a new folder, and returns it. */
  static Path migrated(String how, Path owner, Path from) {
    Path to = unused();
    migrate(how, owner, from, to).succeeded();
    return to;
  }

  static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}

package org.securekeeper.offline;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.DataTree;

/** A whole tree as sorted lines of path, data, Stat and ACL, so that two trees can be compared. */
final class Listing {
  private interface Source {
    List<String> children(String path) throws KeeperException, InterruptedException;

    String line(String path) throws KeeperException, InterruptedException;
  }

  private Listing() {}

  /** As a server shows it. */
  static List<String> of(ZooKeeper client) throws KeeperException, InterruptedException {
    client.sync("/");
    return list(
        new Source() {
          @Override
          public List<String> children(String path) throws KeeperException, InterruptedException {
            return client.getChildren(path, false);
          }

          @Override
          public String line(String path) throws KeeperException, InterruptedException {
            Stat stat = new Stat();
            byte[] data = client.getData(path, false, stat);
            return format(path, data, stat, client.getACL(path, null));
          }
        });
  }

  /** As stock ZooKeeper's own loader finds it in a plain folder. */
  static List<String> of(Path dataDir) throws IOException, KeeperException, InterruptedException {
    DataTree tree = Folders.load(dataDir);
    return list(
        new Source() {
          @Override
          public List<String> children(String path) throws KeeperException {
            return tree.getChildren(path, null, null);
          }

          @Override
          public String line(String path) throws KeeperException {
            Stat stat = new Stat();
            byte[] data = tree.getData(path, stat, null);
            // A server with TTL nodes turned on hides this mark.
            if (stat.getEphemeralOwner() >>> 56 == 0xff) {
              stat.setEphemeralOwner(0);
            }
            return format(path, data, stat, tree.getACL(path, null));
          }
        });
  }

  private static List<String> list(Source source) throws KeeperException, InterruptedException {
    List<String> paths = new ArrayList<>(List.of("/"));
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < paths.size(); i++) {
      String path = paths.get(i);
      source.children(path).forEach(name -> paths.add((path.equals("/") ? "" : path) + "/" + name));
      // Each server writes these two by itself.
      boolean servers = path.equals("/zookeeper/config") || path.endsWith("/zookeeper_stats");
      lines.add(servers ? path : source.line(path));
    }
    return lines.stream().sorted().toList();
  }

  private static String format(String path, byte[] data, Stat stat, List<ACL> acl) {
    String value = data == null ? "null" : HexFormat.of().formatHex(data);
    return String.join(" | ", path, value, stat.toString(), acl.toString()).replace("\n", "");
  }
}

package org.securekeeper.faults;

import java.io.File;
import java.io.IOException;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.securekeeper.admin.dev.Replica;

/** A stopped replica's data as its host sees it, loaded and saved by ZooKeeper's own code. */
final class StoredTree {
  final DataTree tree = new DataTree();

  private final ConcurrentHashMap<Long, Integer> sessions = new ConcurrentHashMap<>();
  private final File dataDir;

  StoredTree(Replica replica) throws IOException {
    dataDir = replica.dataDir().toFile();
    FileTxnSnapLog files = new FileTxnSnapLog(dataDir, dataDir);
    files.restore(tree, sessions, (header, txn, digest) -> {});
    files.close();
  }

  /** The stored path of the node that a client knows by this Stat, or null. */
  String find(Stat stat) {
    return find("", stat.getCzxid());
  }

  byte[] data(String path) {
    return tree.getNode(path).getData().clone();
  }

  void setData(String path, byte[] data) throws KeeperException {
    Stat stat = tree.statNode(path, null);
    tree.setData(path, data, stat.getVersion(), stat.getMzxid(), stat.getMtime());
  }

  /** Moves a node and all below it. */
  void rename(String from, String to) throws KeeperException {
    Stat stat = tree.statNode(from, null);
    tree.createNode(
        to, data(from), ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, stat.getCzxid(), stat.getCtime());
    for (String child : tree.getChildren(from, null, null)) {
      rename(from + "/" + child, to + "/" + child);
    }
    tree.deleteNode(from, stat.getCzxid());
  }

  /** Writes a snapshot that is newer than all of the log. */
  void save() throws IOException {
    FileTxnSnapLog files = new FileTxnSnapLog(dataDir, dataDir);
    files.save(tree, sessions, true);
    files.close();
  }

  private String find(String path, long czxid) {
    DataNode node = tree.getNode(path);
    if (node.stat.getCzxid() == czxid) {
      return path;
    }
    for (String child : node.getChildren()) {
      String found = find(path + "/" + child, czxid);
      if (found != null) {
        return found;
      }
    }
    return null;
  }
}

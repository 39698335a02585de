package org.apache.zookeeper.server;

import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.data.ACL;

/**
 * ZooKeeper's tree, on which a log replays right over a snapshot that was written meanwhile.
 *
 * <p>Such a snapshot can hold the children of a node that was deleted and made again. Stock replays
 * the delete and leaves them behind, and their creates then fail before they reach the new node's
 * listing. Here they go with the old node, and the log makes them again.
 */
public final class ReplayableTree extends DataTree {
  /** The replay may have given a later node's number for its ACL to another, which must keep it. */
  private static final long NO_ACL = -1;

  private final TreeIndex index = new TreeIndex(this);

  /** ZooKeeper would have the index spell every path of the tree. */
  @Override
  public int getAllChildrenNumber(String path) {
    return path.equals("/") ? super.getAllChildrenNumber(path) : index.countBelow(path);
  }

  @Override
  public void deleteNode(String path, long zxid) throws NoNodeException {
    DataNode node = getNode(path);
    if (node != null && !node.getChildren().isEmpty()) {
      // A list and no recursion, as a tree can be deeper than the thread's stack.
      List<String> younger = new ArrayList<>();
      addChildrenBornSince(zxid, path, younger);
      for (int i = 0; i < younger.size(); i++) {
        addChildrenBornSince(zxid, younger.get(i), younger);
      }
      for (int i = younger.size() - 1; i >= 0; i--) {
        getNode(younger.get(i)).acl = NO_ACL;
        super.deleteNode(younger.get(i), zxid);
      }
    }
    if (node != null && node.stat.getCzxid() > zxid) {
      node.acl = NO_ACL;
    }
    super.deleteNode(path, zxid);
  }

  /**
   * A snapshot lists its ACLs first, so it can lack that of a node which the log has yet to make.
   */
  @Override
  public List<ACL> getACL(DataNode node) {
    try {
      return super.getACL(node);
    } catch (RuntimeException unknown) {
      if (node.stat.getCzxid() <= lastProcessedZxid) {
        throw unknown;
      }
      return List.of();
    }
  }

  private void addChildrenBornSince(long zxid, String parent, List<String> paths) {
    for (String name : getNode(parent).getChildren()) {
      DataNode child = getNode(parent + "/" + name);
      if (child != null && child.stat.getCzxid() >= zxid) {
        paths.add(parent + "/" + name);
      }
    }
  }
}

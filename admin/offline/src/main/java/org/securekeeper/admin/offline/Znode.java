package org.securekeeper.admin.offline;

import java.util.List;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.jspecify.annotations.Nullable;

/** One node as a data folder stores it. Callers must not change what it returns. */
public final class Znode {
  private final DataTree tree;
  private final String path;
  private final DataNode node;

  Znode(DataTree tree, String path, DataNode node) {
    this.tree = tree;
    this.path = path;
    this.node = node;
  }

  /** The stored path; the root's is {@code /}. */
  public String path() {
    return path;
  }

  public byte @Nullable [] data() {
    return node.getData();
  }

  public StatPersisted stat() {
    return node.stat;
  }

  public int childCount() {
    return node.getChildren().size();
  }

  /** The ACL; empty if the snapshot refers to one that it does not hold. */
  public List<ACL> acl() {
    try {
      return tree.getACL(node);
    } catch (RuntimeException lost) {
      return List.of();
    }
  }

  String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  String[] childNames() {
    return node.getChildren().toArray(String[]::new);
  }
}

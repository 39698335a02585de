package org.securekeeper.server.backup;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.InputArchive;
import org.apache.jute.OutputArchive;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.jspecify.annotations.Nullable;

/**
 * One node as ZooKeeper stores it. Callers must not change what it returns.
 *
 * @param path the stored path; the root's is {@code /}
 * @param acl empty if the tree refers to one that it does not hold
 */
@SuppressWarnings("ArrayRecordComponent") // A value on its way through; never compared.
public record Znode(
    String path, byte @Nullable [] data, StatPersisted stat, List<ACL> acl, int childCount) {
  /** The node as it is at this moment, or null if the tree has none there. */
  public static @Nullable Znode in(DataTree tree, String path) {
    DataNode node = tree.getNode(path);
    if (node == null) {
      return null;
    }
    StatPersisted stat = new StatPersisted();
    DataTree.copyStatPersisted(node.stat, stat);
    return new Znode(path, node.getData(), stat, aclOf(tree, node), node.getChildren().size());
  }

  public static Znode read(InputArchive in) throws IOException {
    String path = in.readString("path");
    byte[] data = in.readBuffer("data");
    StatPersisted stat = new StatPersisted();
    stat.deserialize(in, "stat");
    List<ACL> acl = new ArrayList<>(1);
    int entries = in.readInt("acl");
    if (path == null || entries > 1 << 20) {
      throw new ProtocolException("a node is not well formed");
    }
    while (acl.size() < entries) {
      ACL entry = new ACL();
      entry.deserialize(in, "entry");
      acl.add(entry);
    }
    return new Znode(path, data, stat, acl, in.readInt("children"));
  }

  /** The order of a walk: each node before its children, and siblings by name. */
  public static int comparePaths(String a, String b) {
    for (int i = 0; i < Math.min(a.length(), b.length()); i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return a.charAt(i) == '/' ? -1 : b.charAt(i) == '/' ? 1 : a.charAt(i) - b.charAt(i);
      }
    }
    return a.length() - b.length();
  }

  public void write(OutputArchive out) throws IOException {
    out.writeString(path, "path");
    out.writeBuffer(data, "data");
    stat.serialize(out, "stat");
    out.writeInt(acl.size(), "acl");
    for (ACL entry : acl) {
      entry.serialize(out, "entry");
    }
    out.writeInt(childCount, "children");
  }

  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /**
   * Whether this is a container or a TTL node. ZooKeeper's own test is of no use to the owner,
   * because it depends on properties of the server's JVM.
   */
  public boolean isReapable() {
    long marks = stat.getEphemeralOwner() >>> 40;
    return marks == 0x800000 || marks == 0xff0000;
  }

  public boolean isEphemeral() {
    return stat.getEphemeralOwner() != 0 && !isReapable();
  }

  @Override
  public String toString() {
    return "a node";
  }

  private static List<ACL> aclOf(DataTree tree, DataNode node) {
    try {
      return tree.getACL(node);
    } catch (RuntimeException lost) {
      return List.of();
    }
  }
}

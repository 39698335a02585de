package org.securekeeper.admin.offline;

import java.util.List;
import org.apache.zookeeper.common.PathUtils;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.backup.Znode;

/** How a data folder stores nodes. A migration reads one form and writes another. */
interface Form {
  @SuppressWarnings("ArrayRecordComponent") // A value on its way through; never compared.
  record Stored(String path, byte @Nullable [] data) {}

  PlainNode open(Znode node);

  /** Empty if any entry is damaged. */
  List<ACL> plainAcl(List<ACL> stored);

  Stored store(String path, byte @Nullable [] data, int version);

  List<ACL> storedAcl(List<ACL> acl);

  /** As stock ZooKeeper stores them. */
  final class Plain implements Form {
    @Override
    public PlainNode open(Znode node) {
      String path = node.path();
      try {
        PathUtils.validatePath(path);
      } catch (IllegalArgumentException e) {
        return PlainNode.nameless(new Finding(Finding.ALTERED, path, "its path is not legal"));
      }
      if (NodePaths.depth(path) > NodePaths.MAX_DEPTH) {
        String detail = "it lies deeper than SecureKeeper's " + NodePaths.MAX_DEPTH + " levels";
        return PlainNode.nameless(new Finding("too-deep", path, detail));
      }
      List<ACL> acl = node.acl();
      Finding damage = acl.isEmpty() ? new Finding(Finding.ALTERED, path, "its ACL is lost") : null;
      return PlainNode.of(path, node.data(), acl, damage);
    }

    @Override
    public List<ACL> plainAcl(List<ACL> stored) {
      return stored;
    }

    @Override
    public Stored store(String path, byte @Nullable [] data, int version) {
      return new Stored(path, data);
    }

    @Override
    public List<ACL> storedAcl(List<ACL> acl) {
      return acl;
    }
  }
}

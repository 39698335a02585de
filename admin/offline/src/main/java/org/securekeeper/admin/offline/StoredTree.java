package org.securekeeper.admin.offline;

import java.util.List;
import java.util.Map;
import org.securekeeper.server.backup.Znode;

/**
 * A tree at one zxid, from a data folder, a backup or a running replica. Iteration gives each node
 * before its children, and siblings in the order of their stored names.
 */
interface StoredTree extends Iterable<Znode> {
  /** The last transaction that the tree includes. */
  long zxid();

  /** The number of nodes, with the root and ZooKeeper's own, or 0 if it is not known yet. */
  int size();

  /** Each session's timeout. */
  default Map<Long, Integer> sessions() {
    return Map.of();
  }

  /** Damage to the files, one sentence each. If there is any, the tree may be wrong. */
  default List<String> faults() {
    return List.of();
  }

  /** Whether a server would answer for nodes that no walk reaches. */
  default boolean hasOrphans() {
    return false;
  }

  /** The node at {@code path}, if there is one, and all below it. A stream has only its root's. */
  default Iterable<Znode> subtree(String path) {
    if (!path.equals("/")) {
      throw new UnsupportedOperationException();
    }
    return this;
  }
}

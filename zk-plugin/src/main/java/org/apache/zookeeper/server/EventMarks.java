package org.apache.zookeeper.server;

import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.WatcherEvent;
import org.jspecify.annotations.Nullable;

/**
 * Marks in an event's state what stock would have withheld from a client. Under cover the enclave
 * keeps the client's watches, and an event that ACLs forbid must use them up as it does on stock.
 */
final class EventMarks {
  private static final int HIDDEN = 0x100;
  private static final int PARENT_HIDDEN = 0x200;

  private EventMarks() {}

  static WatcherEvent mark(
      WatchedEvent event, @Nullable List<ACL> acl, ServerCnxn cnxn, ZooKeeperServer server) {
    String path = event.getPath();
    ZKDatabase tree = server.getZKDatabase();
    DataNode parent = tree.getNode(path.substring(0, path.lastIndexOf('/')));
    boolean seesParent = parent == null || mayRead(tree.aclForNode(parent), path, cnxn, server);
    int marks = (mayRead(acl, path, cnxn, server) ? 0 : HIDDEN) | (seesParent ? 0 : PARENT_HIDDEN);
    WatcherEvent marked = event.getWrapper();
    marked.setState(marked.getState() | marks);
    return marked;
  }

  private static boolean mayRead(
      @Nullable List<ACL> acl, String path, ServerCnxn cnxn, ZooKeeperServer server) {
    try {
      server.checkACL(cnxn, acl, Perms.READ, cnxn.getAuthInfo(), path, null);
      return true;
    } catch (KeeperException.NoAuthException e) {
      return false;
    }
  }
}

package org.apache.zookeeper.server;

import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.WatcherEvent;
import org.jspecify.annotations.Nullable;

/**
 * Keeps ACLs as they are on stock, for a connection whose reads are covered. The enclave reads
 * parents that the client may not, and keeps watches that a forbidden event must use up.
 *
 * @param xid that of the latest covered request
 * @param exempt its parts that are for the enclave alone
 */
public record CoverAid(int xid, List<Part> exempt) {
  /** Marks in an event's state, which the enclave takes off again. */
  private static final int HIDDEN = 0x100;

  private static final int PARENT_HIDDEN = 0x200;

  /** The ACL's version in a result that the client could not have had. */
  private static final int FORBIDDEN = -1;

  /** A part of a multiRead, with its stored path. */
  public record Part(int index, int opcode, String path) {}

  /** Call this on the thread that made the results: the tree then stands as they saw it. */
  void readExempt(MultiResponse results, ZKDatabase tree) {
    List<OpResult> parts = results.getResultList();
    for (Part part : exempt) {
      if (parts.get(part.index) instanceof OpResult.ErrorResult error
          && error.getErr() == Code.NOAUTH.intValue()) {
        parts.set(part.index, read(part, tree));
      }
    }
  }

  /** The event, marked with what stock would have withheld from this client. */
  static WatcherEvent mark(
      WatchedEvent event, @Nullable List<ACL> acl, ServerCnxn cnxn, ZooKeeperServer server) {
    String path = event.getPath();
    ZKDatabase tree = server.getZKDatabase();
    DataNode parent = tree.getNode(path.substring(0, path.lastIndexOf('/')));
    WatcherEvent marked = event.getWrapper();
    marked.setState(
        marked.getState()
            | (mayRead(acl, path, cnxn, server) ? 0 : HIDDEN)
            | (parent == null || mayRead(tree.aclForNode(parent), path, cnxn, server)
                ? 0
                : PARENT_HIDDEN));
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

  private static OpResult read(Part part, ZKDatabase tree) {
    try {
      if (part.opcode == OpCode.getChildren) {
        return new OpResult.GetChildrenResult(tree.getChildren(part.path, null, null));
      }
      Stat stat = new Stat();
      byte[] data = tree.getData(part.path, stat, null);
      stat.setAversion(FORBIDDEN);
      return new OpResult.GetDataResult(data, stat);
    } catch (KeeperException.NoNodeException e) {
      return new OpResult.ErrorResult(Code.NONODE.intValue());
    }
  }
}

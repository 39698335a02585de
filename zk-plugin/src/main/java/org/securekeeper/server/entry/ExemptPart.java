package org.securekeeper.server.entry;

import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.ZKDatabase;

/** A part of a covered read that the enclave needs, although ACLs may keep it from the client. */
record ExemptPart(int index, boolean lists, String path) {
  /** The ACL's version in a result that the client could not have had. */
  private static final int FORBIDDEN = -1;

  void fillIn(List<OpResult> results, ZKDatabase tree) {
    if (results.get(index) instanceof OpResult.ErrorResult error
        && error.getErr() == Code.NOAUTH.intValue()) {
      results.set(index, read(tree));
    }
  }

  private OpResult read(ZKDatabase tree) {
    try {
      if (lists) {
        return new OpResult.GetChildrenResult(tree.getChildren(path, null, null));
      }
      Stat stat = new Stat();
      byte[] data = tree.getData(path, stat, null);
      stat.setAversion(FORBIDDEN);
      return new OpResult.GetDataResult(data, stat);
    } catch (KeeperException.NoNodeException e) {
      return new OpResult.ErrorResult(Code.NONODE.intValue());
    }
  }
}

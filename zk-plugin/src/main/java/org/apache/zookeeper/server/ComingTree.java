package org.apache.zookeeper.server;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.ZooKeeperServer.ChangeRecord;

/** A leader's tree as the transactions that it has prepared will leave it. */
public final class ComingTree {
  private final PrepRequestProcessor prep;
  private final ZooKeeperServer server;

  ComingTree(PrepRequestProcessor prep) {
    this.prep = prep;
    this.server = prep.zks;
  }

  public boolean isServing() {
    return server.isRunning();
  }

  /** The tree without the transactions that are still outstanding. */
  public ZKDatabase applied() {
    return server.getZKDatabase();
  }

  /** No transaction is applied while {@code reader} runs. */
  public void whileStill(Consumer<ZKDatabase> reader) {
    synchronized (server.outstandingChanges) {
      reader.accept(applied());
    }
  }

  /** The requests that will be prepared next, in their order. */
  public Iterable<Request> waiting() {
    return prep.submittedRequests;
  }

  public long lastZxidGiven() {
    return server.getZxid();
  }

  /** Gives a prepared transaction the next zxid in place of the one that it has. */
  public void renumber(Request request) {
    request.zxid = server.getNextZxid();
    request.getHdr().setZxid(request.zxid);
  }

  /** Queues an empty multi of no session. A step knows it by its {@code owner}, and fills it. */
  public void propose(Object owner) {
    RequestRecord empty = RequestRecord.fromRecord(new MultiOperationRecord());
    Request request = new Request(null, 0, 0, OpCode.multi, empty, null);
    request.setOwner(owner);
    prep.processRequest(request);
  }

  /** Queues the end of every session that the tree has. */
  public void closeSessions() {
    for (long session : applied().getSessionWithTimeOuts().keySet()) {
      prep.processRequest(new Request(null, session, 0, OpCode.closeSession, null, null));
    }
  }

  /** Empty if there will be no such node. Do not change it. */
  public Optional<StatPersisted> stat(String path) {
    synchronized (server.outstandingChanges) {
      ChangeRecord change = server.outstandingChangesForPath.get(path);
      return change != null
          ? Optional.ofNullable(change.stat)
          : Optional.ofNullable(applied().getNode(path)).map(node -> node.stat);
    }
  }

  /** The session that a node will belong to, if it is an ephemeral. */
  public Optional<Long> sessionOf(String path) {
    return stat(path)
        .map(StatPersisted::getEphemeralOwner)
        .filter(owner -> EphemeralType.get(owner) == EphemeralType.NORMAL);
  }

  /** The ephemerals that a session will have. This takes time in proportion to their number. */
  public Set<String> ephemeralsOf(long session) {
    synchronized (server.outstandingChanges) {
      Set<String> paths = applied().getEphemerals(session);
      for (ChangeRecord change : server.outstandingChanges) {
        if (change.stat == null) {
          paths.remove(change.path);
        } else if (change.stat.getEphemeralOwner() == session) {
          paths.add(change.path);
        }
      }
      return paths;
    }
  }

  /** Lowers the count of children wherever the newest outstanding transaction deletes one. */
  public void takeDeletionsOffParents(long zxid) {
    synchronized (server.outstandingChanges) {
      List<String> parents = new ArrayList<>();
      for (var changes = server.outstandingChanges.descendingIterator(); changes.hasNext(); ) {
        ChangeRecord change = changes.next();
        if (change.zxid != zxid) {
          break;
        } else if (change.stat == null) {
          parents.add(change.path.substring(0, change.path.lastIndexOf('/')));
        }
      }
      parents.forEach(parent -> changeAt(zxid, parent).childCount--);
    }
  }

  /** ZooKeeper has made this record already, unless digests are off. */
  private ChangeRecord changeAt(long zxid, String path) {
    ChangeRecord change = server.outstandingChangesForPath.get(path);
    if (change == null) {
      DataNode node = applied().getNode(path);
      change =
          new ChangeRecord(
              -1, path, node.stat, node.getChildren().size(), applied().aclForNode(node));
      change.data = node.getData();
    }
    if (change.zxid != zxid) {
      change = change.duplicate(zxid);
      prep.addChangeRecord(change);
    }
    return change;
  }
}

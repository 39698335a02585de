package org.apache.zookeeper.server;

import java.lang.reflect.Field;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.ZooKeeperServer.ChangeRecord;
import org.apache.zookeeper.server.quorum.LeaderRequestProcessor;
import org.apache.zookeeper.server.quorum.LeaderZooKeeperServer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.Internal;

/**
 * Takes the place of a running {@link PrepRequestProcessor}, and shows its subclass the state that
 * outstanding changes will leave. It sits in ZooKeeper's package because the members that it needs
 * are package-private; it is no API.
 */
public abstract class HookedPrepProcessor extends PrepRequestProcessor {
  private final PrepRequestProcessor stock;

  /** The requests of this replica's own clients that are queued here, or are being prepared. */
  private final AtomicInteger held = new AtomicInteger();

  protected HookedPrepProcessor(PrepRequestProcessor stock) {
    super(stock.zks, successorOf(stock));
    this.stock = stock;
    // With one queue between them, all who hold the stock processor feed and stop this one.
    submittedRequests = stock.submittedRequests;
  }

  /** Ends the stock thread and starts this one. No client may have been let in yet. */
  public final void takeOver() {
    submittedRequests.add(Request.requestOfDeath);
    boolean interrupted = false;
    while (stock.isAlive()) {
      try {
        stock.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    start();
    zks.firstProcessor =
        zks instanceof LeaderZooKeeperServer leader
            ? new LeaderRequestProcessor(leader, this)
            : this;
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * All that this stage does for a read is to check its session. So the caller's thread does that,
   * unless the read could overtake an earlier request of its client.
   */
  @Override
  public void processRequest(Request request) {
    if (request.cnxn == null) {
      super.processRequest(request);
    } else if (isRead(request.type) && held.get() == 0) {
      request.prepStartTime = Time.currentElapsedTime();
      try {
        super.pRequest(request);
      } catch (RequestProcessorException e) {
        handleException(getName(), e);
      }
    } else {
      held.incrementAndGet();
      super.processRequest(request);
    }
  }

  @Override
  protected void pRequest(Request request) throws RequestProcessorException {
    super.pRequest(request);
    if (request.cnxn != null) {
      held.decrementAndGet();
    }
  }

  private static boolean isRead(int type) {
    return switch (type) {
      case OpCode.getData, OpCode.exists, OpCode.getChildren, OpCode.getChildren2 -> true;
      default -> false;
    };
  }

  /** The number of a node's next sequential child, or none if there is no such node. */
  protected final OptionalInt nextSequenceNumber(String parent) {
    synchronized (zks.outstandingChanges) {
      StatPersisted stat = comingStat(parent);
      return stat == null ? OptionalInt.empty() : OptionalInt.of(stat.getCversion());
    }
  }

  /** The session that a node will belong to, if it is an ephemeral. */
  @Internal
  protected final OptionalLong ephemeralOwner(String path) {
    synchronized (zks.outstandingChanges) {
      StatPersisted stat = comingStat(path);
      return stat != null && EphemeralType.get(stat.getEphemeralOwner()) == EphemeralType.NORMAL
          ? OptionalLong.of(stat.getEphemeralOwner())
          : OptionalLong.empty();
    }
  }

  /** The ephemerals that a session will have. This takes time in proportion to their number. */
  protected final Set<String> ephemeralsOf(long session) {
    synchronized (zks.outstandingChanges) {
      Set<String> paths = zks.getZKDatabase().getEphemerals(session);
      for (ChangeRecord change : zks.outstandingChanges) {
        if (change.stat == null) {
          paths.remove(change.path);
        } else if (change.stat.getEphemeralOwner() == session) {
          paths.add(change.path);
        }
      }
      return paths;
    }
  }

  private @Nullable StatPersisted comingStat(String path) {
    ChangeRecord change = zks.outstandingChangesForPath.get(path);
    if (change != null) {
      return change.stat;
    }
    DataNode node = zks.getZKDatabase().getNode(path);
    return node == null ? null : node.stat;
  }

  private static RequestProcessor successorOf(PrepRequestProcessor stock) {
    try {
      Field next = PrepRequestProcessor.class.getDeclaredField("nextProcessor");
      next.setAccessible(true);
      return (RequestProcessor) next.get(stock);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This ZooKeeper build has no place for the counter hook", e);
    }
  }
}

package org.apache.zookeeper.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.ZooKeeperServer.ChangeRecord;
import org.apache.zookeeper.server.quorum.LeaderRequestProcessor;
import org.apache.zookeeper.server.quorum.LeaderZooKeeperServer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of a running {@link PrepRequestProcessor}, and shows its subclass the state that
 * outstanding changes will leave. It sits in ZooKeeper's package because the members that it needs
 * are package-private; it is no API.
 */
public abstract class HookedPrepProcessor extends PrepRequestProcessor {
  private final PrepRequestProcessor stock;

  /**
   * The requests of this replica's own clients that are queued here, or are being prepared. A count
   * would not do: followers fill the same queue through the stock processor, unseen by this one.
   */
  private final Queue<Request> held = new ConcurrentLinkedQueue<>();

  /** Held by the one thread that prepares a transaction. It guards the state of subclasses too. */
  private final ReentrantLock preparing = new ReentrantLock();

  /** Stands between ZooKeeper's preparing, which is private, and the next stage. */
  private static final class Exit implements RequestProcessor {
    private final RequestProcessor next;
    private Consumer<Request> onTransaction = request -> {};

    Exit(RequestProcessor next) {
      this.next = next;
    }

    @Override
    public void processRequest(Request request) throws RequestProcessorException {
      if (request.getHdr() != null) {
        onTransaction.accept(request);
      }
      next.processRequest(request);
    }

    @Override
    public void shutdown() {
      next.shutdown();
    }
  }

  protected HookedPrepProcessor(PrepRequestProcessor stock) {
    this(stock, new Exit(successorOf(stock)));
  }

  private HookedPrepProcessor(PrepRequestProcessor stock, Exit exit) {
    super(stock.zks, exit);
    exit.onTransaction = this::prepared;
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
    if (successorOf(stock) instanceof SyncRequestProcessor log) {
      CommitBatch.installBehind(log);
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
   * The caller's thread prepares an ordinary request, unless another thread is preparing one or the
   * request could overtake an earlier one of its client. A read needs only its session checked.
   */
  @Override
  public void processRequest(Request request) {
    if (!mayBeLocal(request)) {
      super.processRequest(request);
    } else if (request.cnxn == null || !held.isEmpty() || !prepareHere(request)) {
      held.add(request);
      super.processRequest(request);
    }
  }

  /** The upgrade of a local session has no connection, and must stay ahead of its first write. */
  private static boolean mayBeLocal(Request request) {
    return request.cnxn != null || request.type == OpCode.createSession;
  }

  private boolean prepareHere(Request request) {
    request.prepStartTime = Time.currentElapsedTime();
    try {
      if (DirectReads.isRead(request.type)) {
        super.pRequest(request);
      } else if (isQuickWrite(request.type) && submittedRequests.isEmpty() && preparing.tryLock()) {
        prepareAndUnlock(request);
      } else {
        return false;
      }
    } catch (RequestProcessorException | RuntimeException e) {
      handleException(getName(), e);
    }
    return true;
  }

  @Override
  public void run() {
    try {
      for (Request request; (request = submittedRequests.take()) != Request.requestOfDeath; ) {
        request.prepStartTime = Time.currentElapsedTime();
        ServerMetrics metrics = ServerMetrics.getMetrics();
        metrics.PREP_PROCESSOR_QUEUE_SIZE.add(submittedRequests.size());
        metrics.PREP_PROCESSOR_QUEUE_TIME.add(request.prepStartTime - request.prepQueueStartTime);
        preparing.lock();
        prepareAndUnlock(request);
        if (mayBeLocal(request)) {
          held.remove(request);
        }
      }
    } catch (InterruptedException | RequestProcessorException | RuntimeException e) {
      handleException(getName(), e);
    }
  }

  private void prepareAndUnlock(Request request) throws RequestProcessorException {
    try {
      pRequest(request);
    } finally {
      preparing.unlock();
    }
  }

  /** Sees each transaction, an error too, before it is logged, and may change it. */
  protected void prepared(Request request) {}

  public final boolean isServing() {
    return zks.isRunning();
  }

  /** No transaction is applied while {@code reader} runs. */
  public final void whileTreeHoldsStill(Consumer<ZKDatabase> reader) {
    synchronized (zks.outstandingChanges) {
      reader.accept(database());
    }
  }

  protected final ZKDatabase database() {
    return zks.getZKDatabase();
  }

  protected final long lastZxidGiven() {
    return zks.getZxid();
  }

  /** Gives a prepared transaction the next zxid in place of the one that it has. */
  protected final void renumber(Request request) {
    request.zxid = zks.getNextZxid();
    request.getHdr().setZxid(request.zxid);
  }

  /** The owner that a node will have as ZooKeeper stores it, or none if there is no such node. */
  protected final OptionalLong comingOwner(String path) {
    synchronized (zks.outstandingChanges) {
      StatPersisted stat = comingStat(path);
      return stat == null ? OptionalLong.empty() : OptionalLong.of(stat.getEphemeralOwner());
    }
  }

  /** Lowers the count of children wherever the newest outstanding transaction deletes one. */
  protected final void takeDeletionsOffParents(long zxid) {
    synchronized (zks.outstandingChanges) {
      List<String> parents = new ArrayList<>();
      for (var changes = zks.outstandingChanges.descendingIterator(); changes.hasNext(); ) {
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
    ChangeRecord change = zks.outstandingChangesForPath.get(path);
    if (change == null) {
      DataNode node = database().getNode(path);
      change =
          new ChangeRecord(
              -1, path, node.stat, node.getChildren().size(), database().aclForNode(node));
      change.data = node.getData();
    }
    if (change.zxid != zxid) {
      change = change.duplicate(zxid);
      addChangeRecord(change);
    }
    return change;
  }

  protected static byte[] serialize(Record txn) {
    try {
      return ReplyArchive.serialize(txn);
    } catch (IOException e) {
      throw new UncheckedIOException("A buffer in memory has refused a write", e);
    }
  }

  /** Any other may take long: a reconfig looks up host names. */
  private static boolean isQuickWrite(int type) {
    return switch (type) {
      case OpCode.create, OpCode.create2, OpCode.delete, OpCode.setData, OpCode.multi -> true;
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
  protected final OptionalLong ephemeralOwner(String path) {
    OptionalLong owner = comingOwner(path);
    return EphemeralType.get(owner.orElse(0)) == EphemeralType.NORMAL
        ? owner
        : OptionalLong.empty();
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

package org.apache.zookeeper.server;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.server.HookedCnxn.Way;
import org.apache.zookeeper.txn.TxnHeader;

/** Takes the place of a leader's {@link PrepRequestProcessor}, and runs our steps around it. */
public final class HookedPrepProcessor extends PrepRequestProcessor {
  private final Rounds rounds;
  private final List<PrepStep> steps;
  private final CounterRaise raise = new CounterRaise(zks);

  /** The requests of this replica's own clients that are queued here, or are being prepared. */
  private final AtomicInteger held = new AtomicInteger();

  /** Held by the one thread that prepares a transaction. It guards the state of the steps too. */
  private final ReentrantLock preparing = new ReentrantLock();

  private boolean failed;

  /** Stands between ZooKeeper's preparing, which is private, and the next stage. */
  private record Exit(List<PrepStep> steps, RequestProcessor next) implements RequestProcessor {
    @Override
    public void processRequest(Request request) throws RequestProcessorException {
      if (request.getHdr() != null) {
        steps.forEach(step -> step.prepared(request));
      }
      next.processRequest(request);
    }

    @Override
    public void shutdown() {
      next.shutdown();
    }
  }

  public HookedPrepProcessor(ZooKeeperServer server, RequestProcessor next, Rounds rounds) {
    this(server, next, rounds, new CopyOnWriteArrayList<>());
  }

  private HookedPrepProcessor(
      ZooKeeperServer server, RequestProcessor next, Rounds rounds, List<PrepStep> steps) {
    super(server, new Exit(steps, next));
    this.rounds = rounds;
    this.steps = steps;
    submittedRequests = rounds;
  }

  /** ZooKeeper starts a standalone server's stages itself. They have had no request yet. */
  static HookedPrepProcessor replacing(ZooKeeperServer server) {
    server.firstProcessor.shutdown();
    BatchLog log = new BatchLog(server, new FinalRequestProcessor(server));
    log.start();
    HookedPrepProcessor prep = new HookedPrepProcessor(server, log, new Rounds());
    server.firstProcessor = prep;
    return prep;
  }

  public Rounds rounds() {
    return rounds;
  }

  public ComingTree tree() {
    return new ComingTree(this);
  }

  /** Starts the thread. No client may have been let in yet. */
  public void begin(PrepStep... inOrder) {
    steps.addAll(List.of(inOrder));
    start();
  }

  /**
   * The caller's thread prepares an ordinary request, unless another thread is preparing one or the
   * request could overtake an earlier one of its client. A read needs only its session checked.
   */
  @Override
  public void processRequest(Request request) {
    if (!mayBeLocal(request)) {
      super.processRequest(request);
    } else if (!prepareHere(request)) {
      held.incrementAndGet();
      super.processRequest(request);
    }
  }

  /** The upgrade of a local session has no connection, and must stay ahead of its first write. */
  private static boolean mayBeLocal(Request request) {
    return request.cnxn != null || request.type == OpCode.createSession;
  }

  private boolean prepareHere(Request request) {
    request.prepStartTime = Time.currentElapsedTime();
    Way way = HookedCnxn.wayOf(request);
    try {
      boolean isNext = held.get() == 0;
      if (way == Way.ANSWER || (way == Way.CHECK && isNext)) {
        pRequest(request);
      } else if (way == Way.PREPARE && isNext && rounds.areIdle() && preparing.tryLock()) {
        prepareAndUnlock(request);
      } else {
        return false;
      }
    } catch (RequestProcessorException | RuntimeException | Error e) {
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
          held.decrementAndGet();
        }
      }
    } catch (InterruptedException | RequestProcessorException | RuntimeException e) {
      handleException(getName(), e);
    }
  }

  /** A failure may have taken a zxid, and ZooKeeper cannot start from a log with a gap. */
  private void prepareAndUnlock(Request request) throws RequestProcessorException {
    try {
      if (!failed) {
        failed = true;
        steps.forEach(step -> step.begin(request));
        pRequest(request);
        failed = false;
      }
    } finally {
      raise.reset();
      preparing.unlock();
    }
  }

  @Override
  protected void pRequest2Txn(int type, long zxid, Request request, Record operation)
      throws KeeperException, IOException, RequestProcessorException {
    // The zxid is taken, so a step's refusal needs a header to become an error transaction.
    if (request.getHdr() == null) {
      request.setHdr(
          new TxnHeader(request.sessionId, request.cxid, zxid, Time.currentWallTime(), type));
    }
    try {
      for (PrepStep step : steps) {
        operation = step.check(request, operation);
      }
      super.pRequest2Txn(type, zxid, request, raise.before(request, operation));
      raise.after(request);
    } catch (KeeperException | IOException | RuntimeException e) {
      steps.forEach(PrepStep::refused);
      throw e;
    }
  }
}

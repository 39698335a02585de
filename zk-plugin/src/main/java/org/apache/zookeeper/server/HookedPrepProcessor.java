package org.apache.zookeeper.server;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.txn.TxnHeader;

/** Takes the place of a leader's {@link PrepRequestProcessor}, and runs our steps around it. */
public final class HookedPrepProcessor extends PrepRequestProcessor {
  private final Rounds rounds;
  private final List<PrepStep> steps;
  private final CounterRaise raise = new CounterRaise(zks);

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

  /** A lone read needs only its session checked, and need not wait for the next round. */
  @Override
  public void processRequest(Request request) {
    if (!HookedCnxn.isLoneRead(request)) {
      super.processRequest(request);
      return;
    }
    try {
      request.prepStartTime = Time.currentElapsedTime();
      super.pRequest(request);
    } catch (RequestProcessorException e) {
      handleException(getName(), e);
    }
  }

  @Override
  protected void pRequest(Request request) throws RequestProcessorException {
    steps.forEach(step -> step.begin(request));
    super.pRequest(request);
    raise.reset();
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

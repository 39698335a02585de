package org.securekeeper.server.counter;

import java.io.IOException;
import java.util.OptionalInt;
import org.apache.jute.Record;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.common.Time;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.txn.TxnHeader;
import org.securekeeper.base.UnavailableException;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.server.enclaves.CounterEnclave;
import org.securekeeper.server.ledger.Ledger;
import org.securekeeper.server.ledger.TicketProcessor;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The counter hook. On the leader, it turns each pending sequential create into an ordinary create
 * of the final name, and keeps a session's ephemerals within what its close can log.
 */
public final class CounterProcessor extends TicketProcessor {
  private static final SparingLog LOG = new SparingLog(CounterProcessor.class);
  private static final String PLACEHOLDER = "/_";

  private final CounterEnclave counter;
  private final EphemeralBudget ephemerals;

  public CounterProcessor(
      PrepRequestProcessor stock, Ledger ledger, CounterEnclave counter, int ephemeralBytes) {
    super(stock, ledger);
    this.counter = counter;
    ephemerals = new EphemeralBudget(ephemeralBytes, this::ephemeralsOf);
  }

  @Override
  protected void pRequest2Txn(int type, long zxid, Request request, Record record)
      throws KeeperException, IOException, RequestProcessorException {
    // The zxid is taken, so a refusal below needs a header to become an error transaction.
    if (request.getHdr() == null) {
      request.setHdr(
          new TxnHeader(request.sessionId, request.cxid, zxid, Time.currentWallTime(), type));
    }
    ephemerals.begin(zxid);
    try {
      super.pRequest2Txn(type, zxid, request, prepare(type, request.sessionId, record));
    } catch (KeeperException | IOException | RuntimeException e) {
      ephemerals.rollBack();
      throw e;
    }
  }

  private Record prepare(int type, long session, Record record) throws KeeperException {
    if (record instanceof CreateRequest create) {
      return prepare(session, create);
    } else if (record instanceof CreateTTLRequest ttl) {
      CreateRequest create =
          prepare(
              session,
              new CreateRequest(ttl.getPath(), ttl.getData(), ttl.getAcl(), ttl.getFlags()));
      return new CreateTTLRequest(
          create.getPath(), create.getData(), create.getAcl(), create.getFlags(), ttl.getTtl());
    } else if (record instanceof DeleteRequest delete) {
      ephemeralOwner(delete.getPath())
          .ifPresent(owner -> ephemerals.release(owner, delete.getPath()));
    } else if (type == OpCode.closeSession) {
      ephemerals.forget(session);
    }
    return record;
  }

  private CreateRequest prepare(long session, CreateRequest create) throws KeeperException {
    CreateMode mode = CreateMode.fromFlag(create.getFlags());
    CreateRequest prepared = mode.isSequential() ? numbered(create, mode) : create;
    if (mode.isEphemeral() && !ephemerals.admit(session, prepared.getPath())) {
      LOG.warn(
          "Session 0x{} has all the ephemeral nodes that one session may have. Spread them over"
              + " more sessions, or raise jute.maxbuffer on every replica",
          Long.toHexString(session));
      throw new KeeperException.QuotaExceededException(prepared.getPath());
    }
    return prepared;
  }

  private CreateRequest numbered(CreateRequest create, CreateMode mode) throws KeeperException {
    String path = create.getPath();
    if (!path.endsWith(PLACEHOLDER) || create.getData() == null) {
      // The enclave's stand-in for a bad path, which ZooKeeper refuses as it would the real one.
      return create;
    }
    String parent = path.substring(0, path.length() - PLACEHOLDER.length());
    OptionalInt sequence = nextSequenceNumber(parent);
    if (sequence.isEmpty()) {
      // ZooKeeper refuses a create with no parent, and knows which of its errors comes first.
      return create;
    }
    try {
      CounterEnclave.Numbered node = counter.number(sequence.getAsInt(), create.getData());
      stamp(node.stamp());
      return new CreateRequest(
          parent + "/" + node.chunk(), node.envelope(), create.getAcl(), unnumbered(mode).toFlag());
    } catch (EnclaveException | UnavailableException e) {
      LOG.warn("The leader cannot number a sequential create. {}", e.getMessage());
      if (e instanceof EnclaveException refusal
          && (refusal.fault() == Fault.PENDING || refusal.fault() == Fault.MALFORMED)) {
        throw new KeeperException.BadArgumentsException(path);
      }
      // The leader's bundle is missing or behind. Clients retry after this error, as they should.
      throw new KeeperException.ConnectionLossException();
    }
  }

  private static CreateMode unnumbered(CreateMode mode) {
    if (mode.isTTL()) {
      return CreateMode.PERSISTENT_WITH_TTL;
    }
    return mode.isEphemeral() ? CreateMode.EPHEMERAL : CreateMode.PERSISTENT;
  }
}

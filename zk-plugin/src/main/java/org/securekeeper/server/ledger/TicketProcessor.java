package org.securekeeper.server.ledger;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.jute.Record;
import org.apache.zookeeper.DeleteContainerRequest;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.server.HookedPrepProcessor;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.RequestRecord;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The leader's hook, for one term. It puts each write's ticket into its transaction, and refuses
 * any write that the ledger would not run, since the tree and the ledger would then differ for
 * good.
 */
public abstract class TicketProcessor extends HookedPrepProcessor {
  private static final SparingLog LOG = new SparingLog(TicketProcessor.class);

  /** What ZooKeeper counts in a tree that no client has written to. */
  private static final int BUILT_IN_NODES = 5;

  private static final class SeatsRequest extends Request {
    final long cutoff;
    final List<Seat> seats;

    SeatsRequest(long cutoff, List<Seat> seats) {
      super(null, 0, 0, OpCode.multi, RequestRecord.fromRecord(new MultiOperationRecord()), null);
      this.cutoff = cutoff;
      this.seats = seats;
    }
  }

  private final Ledger ledger;

  /** Every client connects anew in each term, so its last attach has come through here. */
  private final Map<Long, UUID> connections = new HashMap<>();

  private final ArrayDeque<Long> outstandingCreates = new ArrayDeque<>();
  private final AtomicLong cutoff = new AtomicLong();
  private final List<byte[]> stamps = new ArrayList<>();
  private volatile boolean shut;
  private long shutAt;
  private long generation;
  private long zxidBefore;
  private @Nullable Ticket ticket;

  protected TicketProcessor(PrepRequestProcessor stock, Ledger ledger) {
    super(stock);
    this.ledger = ledger;
  }

  /** Admits no more writes, and returns whether those admitted before are all in the journal. */
  final boolean shut(Journal journal) {
    if (!shut) {
      shut = true;
      shutAt = lastZxidGiven();
    }
    return journal.last() >= shutAt || Journal.opensAnEpoch(shutAt);
  }

  final void open(long ledgersCutoff) {
    cutoff.accumulateAndGet(ledgersCutoff, Math::max);
    shut = false;
  }

  final void propose(long newCutoff, List<Seat> seats) {
    processRequest(new SeatsRequest(newCutoff, seats));
  }

  /** Keeps the counter enclave's word on a sequential create for the ticket's record. */
  protected final void stamp(byte[] stamp) throws KeeperException {
    if (ticket != null && stamp.length == 0) {
      throw new KeeperException.ConnectionLossException(); // This leader's bundle is behind.
    }
    stamps.add(stamp);
  }

  /** Looks even with the ledger off, since followers may have a newer bundle than their leader. */
  @Override
  protected void pRequest(Request request) throws RequestProcessorException {
    ticket = needsTicket(request.type) ? Ticket.behind(request.readRequestBytes()) : null;
    stamps.clear();
    zxidBefore = lastZxidGiven();
    Founding founding = ledger.founding();
    if (founding != null && founding.number() != generation) {
      generation = founding.number();
      connections.clear();
      cutoff.set(0);
    }
    super.pRequest(request);
  }

  @Override
  protected void pRequest2Txn(int type, long zxid, Request request, Record record)
      throws KeeperException, IOException, RequestProcessorException {
    Founding founding = ledger.founding();
    if (founding != null) {
      admit(founding, request);
      checkAgainstTree(zxid, record);
    }
    super.pRequest2Txn(type, zxid, request, record);
    if (type == OpCode.closeSession) {
      connections.remove(request.sessionId);
      if (founding != null) {
        // Stock forgets this, and can then call an empty parent not empty.
        takeDeletionsOffParents(zxid);
      }
    }
  }

  private void admit(Founding founding, Request request) throws KeeperException {
    if (!needsTicket(request.type)) {
      return;
    }
    if (ticket == null || shut || founding.isPaused() || ticket.serial() < cutoff.get()) {
      throw new KeeperException.ConnectionLossException();
    }
    if (founding.number() != generation
        || !ticket.connection().equals(connections.get(request.sessionId))) {
      throw new KeeperException.SessionMovedException();
    }
  }

  private void checkAgainstTree(long zxid, Record record) throws KeeperException {
    if (record instanceof CreateRequest create) {
      countCreate(zxid, create.getPath());
    } else if (record instanceof CreateTTLRequest create) {
      countCreate(zxid, create.getPath());
    } else if (record instanceof DeleteContainerRequest reap
        && comingOwner(reap.getPath()).equals(OptionalLong.of(0))) {
      // Stock would delete a persistent node that has taken the container's place.
      throw new KeeperException.BadVersionException(reap.getPath());
    }
  }

  private void countCreate(long zxid, String path) throws KeeperException {
    long applied = database().getDataTreeLastProcessedZxid();
    while (!outstandingCreates.isEmpty() && outstandingCreates.getFirst() <= applied) {
      outstandingCreates.removeFirst();
    }
    long nodes = (long) database().getNodeCount() - BUILT_IN_NODES + outstandingCreates.size();
    if (nodes >= ledger.maxNodes() && comingOwner(path).isEmpty()) {
      LOG.warn(
          "Refusing a create, since the ledger has its {} nodes. Delete some, or raise"
              + " securekeeper.ledgerMaxNodes on every replica if its enclave has the memory",
          ledger.maxNodes());
      throw new KeeperException.QuotaExceededException(path);
    }
    outstandingCreates.add(zxid);
  }

  @Override
  protected void prepared(Request request) {
    if (request instanceof SeatsRequest proposal) {
      cutoff.accumulateAndGet(proposal.cutoff, Math::max);
      Txn record = LogRecord.asPart(LogRecord.ofSeats(proposal.cutoff, proposal.seats), true);
      request.setTxn(new MultiTxn(new ArrayList<>(List.of(record))));
    } else if (ticket != null) {
      if (ticket.isAttach() && !shut) {
        connections.put(request.sessionId, ticket.connection());
      }
      // Stock logs some requests that it cannot read under the last zxid, which no ledger takes
      // twice.
      if (request.getHdr().getZxid() == zxidBefore) {
        renumber(request);
      }
      wrap(request, ticket);
    }
  }

  private void wrap(Request request, Ticket ticket) {
    Record txn = request.getTxn();
    List<Txn> parts = new ArrayList<>();
    if (txn instanceof MultiTxn multi) {
      parts.addAll(multi.getTxns());
    } else {
      parts.add(new Txn(request.getHdr().getType(), serialize(txn)));
      request.setException(null); // As on a follower: the error comes back from the tree.
    }
    int failed = 0;
    while (failed < parts.size() && parts.get(failed).getType() != OpCode.error) {
      failed++;
    }
    byte[] record =
        failed == parts.size()
            ? LogRecord.ofTicket(ticket, 0, 0, stamps)
            : LogRecord.ofTicket(
                ticket, ByteBuffer.wrap(parts.get(failed).getData()).getInt(), failed, stamps);
    parts.add(0, LogRecord.asPart(record, txn instanceof MultiTxn));
    request.getHdr().setType(OpCode.multi);
    request.setTxn(new MultiTxn(parts));
  }

  private static boolean needsTicket(int type) {
    return switch (type) {
      case OpCode.create,
          OpCode.create2,
          OpCode.createContainer,
          OpCode.createTTL,
          OpCode.delete,
          OpCode.setData,
          OpCode.multi ->
          true;
      default -> false;
    };
  }
}

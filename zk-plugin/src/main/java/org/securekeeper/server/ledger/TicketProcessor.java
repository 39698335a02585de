package org.securekeeper.server.ledger;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.ComingTree;
import org.apache.zookeeper.server.PrepStep;
import org.apache.zookeeper.server.ReplyArchive;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The leader's step for one term. It puts each write's ticket into its transaction, and refuses any
 * write that the ledger would not run, since the tree and the ledger would then differ for good.
 */
public final class TicketProcessor implements PrepStep, Term.Leader {
  /** A record of the leader's own. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Own(long cutoff, byte[] record) {}

  private final ComingTree tree;
  private final Ledger ledger;

  /** Every client connects anew in each term, so its last attach has come through here. */
  private final Map<Long, UUID> connections = new HashMap<>();

  private final AtomicLong cutoff = new AtomicLong();
  private final List<byte[]> stamps = new ArrayList<>();
  private volatile boolean shut;
  private long shutAt;
  private long generation;
  private long zxidBefore;
  private @Nullable Ticket ticket;

  public TicketProcessor(ComingTree tree, Ledger ledger) {
    this.tree = tree;
    this.ledger = ledger;
  }

  @Override
  public boolean isServing() {
    return tree.isServing();
  }

  @Override
  public void plant(LedgerEnclave fresh, Journal journal) {
    tree.whileStill(applied -> Planting.plant(fresh, applied, journal.last()));
  }

  @Override
  public boolean shut(Journal journal) {
    if (!shut) {
      shut = true;
      shutAt = tree.lastZxidGiven();
    }
    return journal.last() >= shutAt || Journal.opensAnEpoch(shutAt);
  }

  @Override
  public void open(long ledgersCutoff) {
    cutoff.accumulateAndGet(ledgersCutoff, Math::max);
    shut = false;
  }

  @Override
  public void mark() {
    tree.propose(new Own(0, LogRecord.ofMark()));
  }

  @Override
  public void propose(long newCutoff, List<Seat> seats) {
    tree.propose(new Own(newCutoff, LogRecord.ofSeats(newCutoff, seats)));
  }

  @Override
  public void endSessions() {
    tree.closeSessions();
  }

  /** Logs a nonce of the owner's service, unless the generation takes no more writes. */
  void commit(byte[] nonce) {
    if (!shut && isServing()) {
      tree.propose(new Own(0, LogRecord.ofNonce(nonce)));
    }
  }

  /** Keeps the counter enclave's word on a sequential create for the ticket's record. */
  public void stamp(byte[] stamp) throws KeeperException {
    if (ticket != null && stamp.length == 0) {
      throw new KeeperException.ConnectionLossException(); // This leader's bundle is behind.
    }
    stamps.add(stamp);
  }

  /** Looks even with the ledger off, since followers may have a newer bundle than their leader. */
  @Override
  public void begin(Request request) {
    ticket = needsTicket(request) ? Ticket.behind(request.readRequestBytes()) : null;
    stamps.clear();
    zxidBefore = tree.lastZxidGiven();
    Founding founding = ledger.founding();
    if (founding != null && founding.number() != generation) {
      generation = founding.number();
      connections.clear();
      cutoff.set(0);
    }
  }

  @Override
  public @Nullable Record check(Request request, @Nullable Record operation)
      throws KeeperException {
    Founding founding = ledger.founding();
    if (founding != null && needsTicket(request)) {
      admit(founding, request);
    } else if (request.type == OpCode.closeSession) {
      connections.remove(request.sessionId);
    }
    return operation;
  }

  private void admit(Founding founding, Request request) throws KeeperException {
    if (ticket == null || shut || founding.isPaused() || ticket.serial() < cutoff.get()) {
      throw new KeeperException.ConnectionLossException();
    }
    if (founding.number() != generation
        || !ticket.connection().equals(connections.get(request.sessionId))) {
      throw new KeeperException.SessionMovedException();
    }
  }

  @Override
  public void prepared(Request request) {
    if (request.getOwner() instanceof Own proposal) {
      cutoff.accumulateAndGet(proposal.cutoff, Math::max);
      Txn record = LogRecord.asPart(proposal.record, true);
      request.setTxn(new MultiTxn(new ArrayList<>(List.of(record))));
    } else if (ticket != null) {
      if (ticket.isAttach() && !shut) {
        connections.put(request.sessionId, ticket.connection());
      }
      // Stock logs some requests that it cannot read under the last zxid, which no ledger takes
      // twice.
      if (request.getHdr().getZxid() == zxidBefore) {
        tree.renumber(request);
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
      parts.add(new Txn(request.getHdr().getType(), ReplyArchive.serialize(txn)));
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

  /** All that is logged needs one, but for what the ledger takes from the log as it stands. */
  private static boolean needsTicket(Request request) {
    return switch (request.type) {
      case OpCode.createSession,
          OpCode.closeSession,
          OpCode.deleteContainer,
          OpCode.setACL,
          OpCode.reconfig ->
          false;
      default -> request.isQuorum();
    };
  }
}

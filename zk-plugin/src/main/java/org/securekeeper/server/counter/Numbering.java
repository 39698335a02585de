package org.securekeeper.server.counter;

import java.util.Optional;
import org.apache.jute.Record;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.server.ComingTree;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.PrepStep;
import org.apache.zookeeper.server.Request;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.UnavailableException;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.server.enclaves.CounterEnclave;
import org.securekeeper.server.ledger.TicketProcessor;
import org.securekeeper.server.monitor.SparingLog;

/** The counter hook: turns a pending sequential create into an ordinary one of the final name. */
public final class Numbering implements PrepStep {
  private static final SparingLog LOG = new SparingLog(Numbering.class);
  private static final String PLACEHOLDER = "/_";

  private final ComingTree tree;
  private final Forecast counter;
  private final TicketProcessor tickets;

  public Numbering(ComingTree tree, CounterEnclave counter, TicketProcessor tickets) {
    this.tree = tree;
    this.counter = new Forecast(counter::number, tree.waiting());
    this.tickets = tickets;
  }

  @Override
  public @Nullable Record check(Request request, @Nullable Record operation)
      throws KeeperException {
    if (operation instanceof CreateTTLRequest ttl) {
      CreateRequest create =
          numbered(
              request,
              new CreateRequest(ttl.getPath(), ttl.getData(), ttl.getAcl(), ttl.getFlags()));
      return new CreateTTLRequest(
          create.getPath(), create.getData(), create.getAcl(), create.getFlags(), ttl.getTtl());
    }
    return operation instanceof CreateRequest create ? numbered(request, create) : operation;
  }

  private CreateRequest numbered(Request request, CreateRequest create) throws KeeperException {
    CreateMode mode = CreateMode.fromFlag(create.getFlags());
    String path = create.getPath();
    // The enclave's stand-in for a bad path has no placeholder. ZooKeeper refuses it as it would
    // the real one.
    if (!mode.isSequential() || !path.endsWith(PLACEHOLDER) || create.getData() == null) {
      return create;
    }
    String parent = path.substring(0, path.length() - PLACEHOLDER.length());
    Optional<Integer> sequence = tree.stat(parent).map(StatPersisted::getCversion);
    if (sequence.isEmpty()) {
      // ZooKeeper refuses a create with no parent, and knows which of its errors comes first.
      return create;
    }
    try {
      CounterEnclave.Numbered node =
          counter.number(asApplied(parent, sequence.get()), create, request.type == OpCode.multi);
      tickets.stamp(node.stamp());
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

  /** The tree keeps a counter at its maximum, while the transactions on their way wrap it round. */
  private int asApplied(String parent, int coming) {
    DataNode applied = coming < 0 ? tree.applied().getNode(parent) : null;
    return applied != null && applied.stat.getCversion() > 0 ? Integer.MAX_VALUE : coming;
  }

  private static CreateMode unnumbered(CreateMode mode) {
    if (mode.isTTL()) {
      return CreateMode.PERSISTENT_WITH_TTL;
    }
    return mode.isEphemeral() ? CreateMode.EPHEMERAL : CreateMode.PERSISTENT;
  }
}

package org.securekeeper.server.ledger;

import java.util.ArrayDeque;
import org.apache.jute.Record;
import org.apache.zookeeper.DeleteContainerRequest;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.server.ComingTree;
import org.apache.zookeeper.server.PrepStep;
import org.apache.zookeeper.server.Request;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Duty;

/** Keeps a leader from outcomes that stock allows and the ledger's tree could not have. */
public final class TreeRules implements PrepStep {
  private static final SparingLog LOG = new SparingLog(TreeRules.class);

  private final ComingTree tree;
  private final Ledger ledger;
  private final ArrayDeque<Long> outstandingCreates = new ArrayDeque<>();
  private boolean warned;

  public TreeRules(ComingTree tree, Ledger ledger) {
    this.tree = tree;
    this.ledger = ledger;
  }

  @Override
  public @Nullable Record check(Request request, @Nullable Record operation)
      throws KeeperException {
    if (ledger.founding() == null) {
      return operation;
    }
    if (operation instanceof CreateRequest create) {
      countCreate(create.getPath());
    } else if (operation instanceof CreateTTLRequest create) {
      countCreate(create.getPath());
    } else if (operation instanceof DeleteContainerRequest reap
        && tree.stat(reap.getPath()).filter(stat -> stat.getEphemeralOwner() == 0).isPresent()) {
      // Stock would delete a persistent node that has taken the container's place.
      throw new KeeperException.BadVersionException(reap.getPath());
    }
    return operation;
  }

  @Override
  public void prepared(Request request) {
    if (request.getHdr().getType() == OpCode.closeSession && ledger.founding() != null) {
      // Stock forgets this, and can then call an empty parent not empty.
      tree.takeDeletionsOffParents(request.getHdr().getZxid());
    }
  }

  private void countCreate(String path) throws KeeperException {
    long applied = tree.applied().getDataTreeLastProcessedZxid();
    while (!outstandingCreates.isEmpty() && outstandingCreates.getFirst() <= applied) {
      outstandingCreates.removeFirst();
    }
    long nodes = ledger.nodes() + outstandingCreates.size();
    if (nodes >= ledger.maxNodes() && tree.stat(path).isEmpty()) {
      LOG.warn(
          "Refusing a create, since the ledger has its {} nodes. Delete some, or raise"
              + " securekeeper.ledgerMaxNodes on every replica if its enclave has the memory",
          ledger.maxNodes());
      throw new KeeperException.QuotaExceededException(path);
    }
    if (!warned && ledger.fullness() >= Duty.NEARLY_FULL) {
      warned = true;
      LOG.warn(
          "The ledger has {}% of its {} nodes. Delete some, or raise securekeeper.ledgerMaxNodes on"
              + " every replica, before creates fail",
          ledger.fullness(), ledger.maxNodes());
    }
    outstandingCreates.add(tree.lastZxidGiven());
  }
}

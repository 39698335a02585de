package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;

/** Writes a folder's state in another form, as one snapshot at the same zxid. */
final class Migration {
  /** Stands in for a damaged ACL. An empty one would let everybody in. */
  private static final List<ACL> NOBODY = List.of(new ACL(0, ZooDefs.Ids.ANYONE_ID_UNSAFE));

  private final FolderState state;
  private final Form from;
  private final Form to;
  private final boolean dropDamaged;
  private final Consumer<Finding> findings;
  private final Map<List<ACL>, Integer> aclIndex = new HashMap<>();
  private final QuotaReport quotas = new QuotaReport();
  private final SessionBudget sessions;
  private long written;

  Migration(
      FolderState state, Form from, Form to, boolean dropDamaged, Consumer<Finding> findings) {
    this.state = state;
    this.from = from;
    this.to = to;
    this.dropDamaged = dropDamaged;
    this.findings = findings;
    this.sessions =
        new SessionBudget(to instanceof Encrypted ? SessionBudget.ENCRYPTED : SessionBudget.PLAIN);
  }

  /** Returns the number of nodes written. */
  long write(DataFolder source, Staging staging, AclReport acls, Progress progress)
      throws IOException {
    // With these the new ensemble goes on in a later epoch than any that a client has seen.
    long current =
        Math.max(source.epoch(DataFolder.CURRENT_EPOCH), ZxidUtils.getEpochFromZxid(state.zxid()));
    long accepted = Math.max(source.epoch(DataFolder.ACCEPTED_EPOCH), current);
    Files.writeString(staging.file(DataFolder.CURRENT_EPOCH), Long.toString(current));
    Files.writeString(staging.file(DataFolder.ACCEPTED_EPOCH), Long.toString(accepted));

    state.subtree(Quotas.quotaZookeeper).forEach(node -> quotas.learn(from.open(node)));
    String name = "snapshot." + Long.toHexString(state.zxid());
    try (SnapshotWriter snapshot = new SnapshotWriter(staging.file(name))) {
      // Sessions are kept, so that ZooKeeper expires them and removes their ephemeral nodes.
      snapshot.begin(current, state.sessions, aclTable());
      for (Znode node : state) {
        PlainNode plain = from.open(node);
        if (keeps(node, plain)) {
          acls.count(plain);
          add(node, plain, snapshot);
        }
        progress.step();
      }
      snapshot.finish(state.zxid());
    }
    acls.findings().forEach(findings);
    quotas.findings().forEach(findings);
    return written;
  }

  /** A snapshot lists its ACLs before its nodes. The first stands for every damaged one. */
  private List<List<ACL>> aclTable() {
    List<List<ACL>> table = new ArrayList<>(List.of(NOBODY));
    aclIndex.put(List.of(), 0);
    for (Znode node : state) {
      aclIndex.computeIfAbsent(
          from.plainAcl(node.acl()),
          acl -> {
            table.add(to.storedAcl(acl));
            return table.size() - 1;
          });
    }
    return table;
  }

  private boolean keeps(Znode node, PlainNode plain) {
    Finding damage = plain.damage();
    if (damage == null) {
      return true;
    }
    if (!dropDamaged) {
      findings.accept(damage);
      throw new CommandException(
          "A node cannot be migrated, and nothing was written. Use another replica's folder, or add"
              + " --drop-damaged to go on without such nodes.");
    }
    // Genuine children outlive a damaged parent, and ZooKeeper cannot start without its own nodes.
    boolean needed = plain.named() && (node.childCount() > 0 || NodePaths.isBuiltIn(plain.path()));
    String kind = !needed ? "dropped" : plain.acl().isEmpty() ? "locked" : "emptied";
    findings.accept(new Finding(kind, damage.path(), damage.detail()));
    return needed;
  }

  private void add(Znode node, PlainNode plain, SnapshotWriter snapshot) throws IOException {
    String path = plain.path();
    Form.Stored stored = to.store(path, value(node, plain), node.stat().getVersion());
    long session = node.stat().getEphemeralOwner();
    boolean ephemeral = state.sessions.containsKey(session) && node.childCount() == 0;
    if (ephemeral && !sessions.admits(session, stored.path())) {
      findings.accept(
          new Finding("expired", path, "its session has too many ephemeral nodes to keep"));
      return;
    }
    byte[] data = stored.data();
    int acl = Objects.requireNonNull(aclIndex.get(plain.acl()));
    snapshot.add(stored.path(), data, acl, node.stat());
    quotas.count(path, data == null ? 0 : data.length);
    written++;
  }

  /** ZooKeeper counts a quota anew at each start. The old count would tell what padding hides. */
  private byte @Nullable [] value(Znode node, PlainNode plain) {
    boolean recounted =
        NodePaths.isQuotaCount(plain.path())
            && state.node(NodePaths.child(NodePaths.parent(node.path()), Quotas.limitNode)) != null;
    return recounted ? new StatsTrack("count=0,bytes=0").getStatsBytes() : plain.data();
  }
}

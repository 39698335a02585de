package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.server.backup.Znode;

/** Writes a tree as one snapshot: in another form, or just as it is stored. */
final class Migration {
  /** Stands in for a damaged ACL. An empty one would let everybody in. */
  private static final List<ACL> NOBODY = List.of(new ACL(0, ZooDefs.Ids.ANYONE_ID_UNSAFE));

  private final StoredTree state;
  private final Form from;
  private final Form to;
  private final boolean dropDamaged;
  private final Consumer<Finding> findings;
  private final Map<List<ACL>, Integer> aclIndex = new HashMap<>();
  private final QuotaReport quotas = new QuotaReport();
  private final List<List<ACL>> aclTable = new ArrayList<>(List.of(NOBODY));
  private final Set<String> limited = new HashSet<>();
  private final SessionBudget sessions;
  private long written;

  Migration(StoredTree state, Form from, Form to, boolean dropDamaged, Consumer<Finding> findings) {
    this.state = state;
    this.from = from;
    this.to = to;
    this.dropDamaged = dropDamaged;
    this.findings = findings;
    this.sessions =
        new SessionBudget(to instanceof Encrypted ? SessionBudget.ENCRYPTED : SessionBudget.PLAIN);
  }

  /** A snapshot lists its ACLs before its nodes. The first stands for every damaged one. */
  void survey(Progress progress) {
    aclIndex.put(List.of(), 0);
    for (Znode node : state) {
      aclIndex.computeIfAbsent(
          from.plainAcl(node.acl()),
          acl -> {
            aclTable.add(to.storedAcl(acl));
            return aclTable.size() - 1;
          });
      if (NodePaths.within(node.path(), Quotas.quotaZookeeper)) {
        quotas.learn(from.open(node));
      }
      if (NodePaths.isQuotaLimit(node.path())) {
        limited.add(NodePaths.parent(node.path()));
      }
      progress.step();
    }
  }

  /** Call this after the {@link #survey}. Returns the number of nodes written. */
  long write(DataImage image, AclReport acls, Progress progress) throws IOException {
    // Sessions are kept, so that ZooKeeper expires them and removes their ephemeral nodes.
    image.begin(state.sessions(), aclTable);
    for (Znode node : state) {
      progress.step();
      if (node.isEphemeral() && state instanceof BackupFile) {
        continue; // A backup has no session that could end it.
      }
      if (from.equals(to)) {
        image.add(node, Objects.requireNonNull(aclIndex.get(from.plainAcl(node.acl()))));
        written++;
        continue;
      }
      PlainNode plain = from.open(node);
      if (keeps(node, plain)) {
        acls.count(plain);
        add(node, plain, image);
      }
    }
    acls.findings().forEach(findings);
    quotas.findings().forEach(findings);
    return written;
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

  private void add(Znode node, PlainNode plain, DataImage image) throws IOException {
    String path = plain.path();
    Form.Stored stored = to.store(path, value(node, plain), node.stat().getVersion());
    long session = node.stat().getEphemeralOwner();
    boolean ephemeral = state.sessions().containsKey(session) && node.childCount() == 0;
    if (ephemeral && !sessions.admits(session, stored.path())) {
      findings.accept(
          new Finding("expired", path, "its session has too many ephemeral nodes to keep"));
      return;
    }
    byte[] data = stored.data();
    int acl = Objects.requireNonNull(aclIndex.get(plain.acl()));
    image.add(new Znode(stored.path(), data, node.stat(), List.of(), node.childCount()), acl);
    quotas.count(path, data == null ? 0 : data.length);
    written++;
  }

  /** ZooKeeper counts a quota anew at each start. The old count would tell what padding hides. */
  private byte @Nullable [] value(Znode node, PlainNode plain) {
    boolean recounted =
        NodePaths.isQuotaCount(plain.path()) && limited.contains(NodePaths.parent(node.path()));
    return recounted ? new StatsTrack("count=0,bytes=0").getStatsBytes() : plain.data();
  }
}

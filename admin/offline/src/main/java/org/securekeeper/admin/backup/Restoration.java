package org.securekeeper.admin.backup;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.EphemeralType;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.backup.LiveTree.Found;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.Backups;
import org.securekeeper.admin.offline.CorePolicy;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.offline.PlainNode;
import org.securekeeper.admin.offline.Progress;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.ReplicaLink;
import org.securekeeper.server.backup.Znode;

/** Puts one subtree of a backup back on the running cluster. It deletes nothing. */
public final class Restoration {
  private static final int TRIES = 3;
  private static final int OK = Code.OK.intValue();
  private static final int LOST = Code.CONNECTIONLOSS.intValue();

  /**
   * The action is {@code create}, {@code set}, {@code setACL}, {@code count}, {@code skip} or
   * {@code failed}.
   *
   * @param why empty unless it has failed
   */
  public record Change(String action, String path, String why) {}

  /** A node of the backup, as clients see it and as it was stored. */
  private record Wanted(PlainNode plain, Znode stored) {
    String path() {
      return plain.path();
    }

    int counter() {
      return stored.stat().getCversion();
    }
  }

  private record Write(String action, Function<LiveTree, CompletableFuture<Integer>> call) {}

  private final LiveTree tree;
  private final String top;
  private final boolean write;
  private final Consumer<Change> changes;
  private final List<String> skipped = new ArrayList<>();
  private final List<Wanted> window = new ArrayList<>();

  private Restoration(LiveTree tree, String top, boolean write, Consumer<Change> changes) {
    this.tree = tree;
    this.top = top;
    this.write = write;
    this.changes = changes;
  }

  /**
   * Checks the whole file first. A node that cannot be written is passed to {@code changes} as
   * failed, and the run goes on. It may be repeated.
   *
   * @param write false to only list the changes
   */
  public static Backup.Summary run(
      OwnerFolder owner,
      String servers,
      Path file,
      String path,
      boolean write,
      Consumer<Change> changes,
      Consumer<String> progress)
      throws IOException, InterruptedException {
    String top = Backups.subtree(path);
    if (NodePaths.within(top, Quotas.procZookeeper)) {
      throw new CommandException(
          "Only --all restores /zookeeper. Set a quota again with setquota.");
    }
    OwnerState state = owner.read();
    try (BackupFile backup = BackupFile.open(state, file);
        OwnerKeys keys = new OwnerKeys(state)) {
      String stored = keys.storedPath(backup, top);
      long size =
          backup.check(
              node -> isWanted(node, stored) && NodePaths.within(node.path(), stored), progress);
      if (size == 0) {
        throw new CommandException(
            "The backup has no node '" + top + "'. Check --path, or use an older backup.");
      }
      // An older ledger could not follow a raised counter.
      if (write && !ReplicaLink.allUpgraded(owner)) {
        throw new CommandException("Upgrade SecureKeeper on every replica before you restore.");
      }
      try (CorePolicy policy = new CorePolicy(state.policy());
          LiveTree tree = LiveTree.connect(state, servers, policy::padding)) {
        tree.catchUp();
        Restoration restoration = new Restoration(tree, top, write, changes);
        Function<Znode, PlainNode> opener = keys.opener(backup);
        Progress done = new Progress(progress, write ? "Restoring" : "Comparing", size);
        for (Znode node : backup) {
          if (isWanted(node, stored)) {
            restoration.add(new Wanted(opener.apply(node), node));
            if (NodePaths.within(node.path(), stored)) {
              done.step();
            }
          }
        }
        restoration.flush();
      }
      return Backup.Summary.of(backup);
    }
  }

  private static boolean isWanted(Znode node, String top) {
    return (NodePaths.within(node.path(), top) || NodePaths.within(top, node.path()))
        && !NodePaths.within(node.path(), Quotas.procZookeeper)
        && !node.isEphemeral();
  }

  private void add(Wanted node) throws InterruptedException {
    window.add(node);
    if (window.size() == LiveTree.WINDOW) {
      flush();
    }
  }

  private void flush() throws InterruptedException {
    List<Optional<Found>> now = tree.fetch(window.stream().map(Wanted::path).toList());
    List<CompletableFuture<Integer>> outcomes = new ArrayList<>();
    for (int i = 0; i < window.size(); i++) {
      Wanted node = window.get(i);
      List<Write> writes = plan(node, now.get(i), true);
      writes.forEach(it -> changes.accept(new Change(it.action, node.path(), "")));
      outcomes.add(send(write ? writes : List.of()));
    }
    boolean lost = outcomes.stream().map(CompletableFuture::join).toList().contains(LOST);
    for (int i = 0; i < window.size(); i++) {
      int code = outcomes.get(i).join();
      // Requests behind a lost one may have been refused only for want of it.
      code = code != OK && lost ? retryAlone(window.get(i)) : code;
      if (code != OK) {
        changes.accept(new Change("failed", window.get(i).path(), why(code)));
      }
    }
    window.clear();
  }

  /**
   * A request past the size limit costs the connection. A create is longer than the setData that
   * may have stored the value, so the later tries create the node empty and then set it.
   */
  private int retryAlone(Wanted node) throws InterruptedException {
    int code = LOST;
    for (int attempt = 1; attempt <= TRIES && code == LOST; attempt++) {
      Optional<Found> now = tree.fetch(List.of(node.path())).get(0);
      code = send(plan(node, now, attempt == 1)).join();
    }
    return code;
  }

  /** Each write names the version that was compared, so that none overwrites a newer one unseen. */
  private List<Write> plan(Wanted node, Optional<Found> now, boolean inOneRequest) {
    String path = node.path();
    byte[] data = node.plain.data();
    if (skipped.stream().anyMatch(ephemeral -> NodePaths.within(path, ephemeral))) {
      return List.of();
    }
    if (now.isEmpty()) {
      return inOneRequest
          ? List.of(create(node, data))
          : List.of(create(node, null), new Write("set", live -> live.set(path, data, 0)));
    }
    Found found = now.get();
    if (found.stat().getEphemeralOwner() != 0) {
      skipped.add(path);
      changes.accept(new Change("skip", path, ""));
      return List.of();
    }
    List<Write> writes = new ArrayList<>();
    if (LiveTree.counter(found.stat()) < node.counter()) {
      writes.add(new Write("count", live -> live.multi(raise(node))));
    }
    if (NodePaths.within(path, top) && (found.damaged() || !Arrays.equals(data, found.data()))) {
      writes.add(new Write("set", live -> live.set(path, data, found.stat().getVersion())));
    }
    if (NodePaths.within(path, top) && !node.plain.acl().equals(found.acl())) {
      int version = found.stat().getAversion();
      writes.add(new Write("setACL", live -> live.setAcl(path, node.plain.acl(), version)));
    }
    return writes;
  }

  /** The counter comes in the same transaction, so that no client gets a number twice. */
  private static Write create(Wanted node, byte @Nullable [] data) {
    long owner = node.stored.stat().getEphemeralOwner();
    List<Op> parts = new ArrayList<>();
    if (owner == 0 || owner == EphemeralType.CONTAINER_EPHEMERAL_OWNER) {
      CreateMode mode = owner == 0 ? CreateMode.PERSISTENT : CreateMode.CONTAINER;
      parts.add(Op.create(node.path(), data, node.plain.acl(), mode));
    } else {
      long ttl = owner & EphemeralType.TTL.maxValue();
      parts.add(
          Op.create(node.path(), data, node.plain.acl(), CreateMode.PERSISTENT_WITH_TTL, ttl));
    }
    if (node.counter() > 0) {
      parts.addAll(raise(node));
    }
    return new Write("create", live -> live.multi(parts));
  }

  /**
   * Only a create can carry a counter into ZooKeeper's log. For the owner alone, a check of version
   * -1 - N has the create behind it leave the counter at N or more, whatever a quota says.
   */
  private static List<Op> raise(Wanted node) {
    String filler = NodePaths.child(node.path(), "restore-" + UUID.randomUUID());
    return List.of(
        Op.check(node.path(), -1 - node.counter()),
        Op.create(filler, null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT),
        Op.delete(filler, -1));
  }

  /** Gives the first error, or 0. */
  private CompletableFuture<Integer> send(List<Write> writes) {
    CompletableFuture<Integer> outcome = CompletableFuture.completedFuture(OK);
    for (Write each : writes) {
      outcome =
          outcome.thenCombine(each.call.apply(tree), (first, next) -> first != OK ? first : next);
    }
    return outcome;
  }

  private static String why(int code) {
    Code known = LiveTree.refusal(code, "").code();
    return switch (known) {
      case CONNECTIONLOSS -> "each try lost its connection, as a value past jute.maxbuffer does";
      case QUOTAEXCEEDED -> "a quota, or the ledger's limit of nodes, leaves no room";
      case NONODE -> "it, or its parent, is missing";
      case BADVERSION, NODEEXISTS -> "a client changed it meanwhile";
      case UNIMPLEMENTED -> "a TTL node needs extendedTypesEnabled on the replicas";
      default -> "the cluster answered " + known;
    };
  }
}

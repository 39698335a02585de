package org.securekeeper.admin.backup;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.owner.OwnerState;

/** Puts one subtree of a backup back on the running cluster. It deletes nothing. */
public final class Restoration {
  private static final Pattern NUMBERED = Pattern.compile("(.*)/[^/]*([0-9]{10})");

  /** Padding can make each node of a multi a megabyte long. */
  private static final int PAIRS_IN_A_MULTI = 10;

  /** The action is {@code create}, {@code set}, {@code setACL} or {@code skip}. */
  public record Change(String action, String path) {}

  private final LiveTree tree;
  private final String top;
  private final boolean write;
  private final Consumer<Change> changes;
  private final List<String> skipped = new ArrayList<>();
  private final List<Node> window = new ArrayList<>();
  private final List<CompletableFuture<Boolean>> writes = new ArrayList<>();

  /** For each parent, its counter in the backup, and the least that it needs now. */
  private final Map<String, Integer> counters = new HashMap<>();

  private final Map<String, Integer> needed = new HashMap<>();

  private Restoration(LiveTree tree, String top, boolean write, Consumer<Change> changes) {
    this.tree = tree;
    this.top = top;
    this.write = write;
    this.changes = changes;
  }

  /**
   * Checks the whole file first. A run that fails may be repeated.
   *
   * @param write false to only list the changes
   */
  public static Backup.Summary run(
      OwnerState state,
      String servers,
      Path file,
      String path,
      boolean write,
      Consumer<Change> changes)
      throws IOException, InterruptedException {
    String top = path.length() > 1 ? path.replaceFirst("/$", "") : path;
    AtomicBoolean found = new AtomicBoolean();
    BackupFile.read(state, file, node -> found.compareAndSet(false, node.path().equals(top)));
    if (!found.get()) {
      throw new CommandException(
          "The backup has no node '" + top + "'. Check --path, or use an older backup.");
    }
    try (LiveTree tree = LiveTree.connect(state, servers)) {
      tree.catchUp();
      Restoration restoration = new Restoration(tree, top, write, changes);
      Backup.Summary summary = BackupFile.read(state, file, restoration::visit);
      restoration.flush();
      if (write) {
        restoration.raiseCounters();
      }
      return summary;
    }
  }

  private void visit(Node node) throws InterruptedException {
    if (!NodePaths.within(node.path(), top) && !NodePaths.within(top, node.path())) {
      return;
    }
    if (node.counter() > 0) {
      counters.put(node.path(), node.counter());
    }
    Matcher numbered = NUMBERED.matcher(node.path());
    if (numbered.matches()) {
      String parent = numbered.group(1).isEmpty() ? "/" : numbered.group(1);
      long number = Long.parseLong(numbered.group(2));
      if (number < counters.getOrDefault(parent, 0)) {
        needed.merge(parent, (int) number + 1, Math::max);
      }
    }
    window.add(node);
    if (window.size() == LiveTree.WINDOW) {
      flush();
    }
  }

  private void flush() throws InterruptedException {
    List<Optional<LiveTree.Found>> now = tree.fetch(window.stream().map(Node::path).toList());
    for (int i = 0; i < window.size(); i++) {
      restore(window.get(i), now.get(i));
    }
    window.clear();
    awaitWrites();
  }

  /** Each write names the version that was compared, so that none overwrites a newer one unseen. */
  private void restore(Node node, Optional<LiveTree.Found> now) {
    String path = node.path();
    ZooKeeper client = tree.client;
    if (skipped.stream().anyMatch(ephemeral -> NodePaths.within(path, ephemeral))) {
      return;
    }
    if (now.isEmpty()) {
      change(
          "create",
          path,
          done ->
              client.create(
                  path,
                  node.data(),
                  node.acl(),
                  CreateMode.PERSISTENT,
                  (code, at, context, name) -> done.accept(code),
                  null));
      return;
    }
    Stat stat = now.get().stat();
    if (stat.getEphemeralOwner() != 0) {
      skipped.add(path);
      changes.accept(new Change("skip", path));
      return;
    }
    if (!NodePaths.within(path, top)) {
      return;
    }
    if (!Arrays.equals(node.data(), now.get().node().data())) {
      change(
          "set",
          path,
          done ->
              client.setData(
                  path,
                  node.data(),
                  stat.getVersion(),
                  (code, at, x, y) -> done.accept(code),
                  null));
    }
    if (!node.acl().equals(now.get().node().acl())) {
      change(
          "setACL",
          path,
          done ->
              client.setACL(
                  path,
                  node.acl(),
                  stat.getAversion(),
                  (code, at, x, y) -> done.accept(code),
                  null));
    }
  }

  /** A new parent counts from 0, and ZooKeeper never gets past a number whose name is taken. */
  private void raiseCounters() throws InterruptedException {
    for (Map.Entry<String, Integer> parent : needed.entrySet()) {
      String path = parent.getKey();
      if (skipped.stream().anyMatch(ephemeral -> NodePaths.within(path, ephemeral))) {
        continue;
      }
      String filler = NodePaths.child(path, "restore-" + UUID.randomUUID());
      int counter =
          tree.fetch(List.of(path)).get(0).map(it -> it.node().counter()).orElse(parent.getValue());
      for (int missing = parent.getValue() - counter; missing > 0; missing -= PAIRS_IN_A_MULTI) {
        List<Op> pairs = new ArrayList<>();
        for (int i = 0; i < Math.min(missing, PAIRS_IN_A_MULTI); i++) {
          pairs.add(Op.create(filler, null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));
          pairs.add(Op.delete(filler, -1));
        }
        send(path, done -> tree.client.multi(pairs, (code, at, x, y) -> done.accept(code), null));
        if (writes.size() == LiveTree.WINDOW) {
          awaitWrites();
        }
      }
    }
    awaitWrites();
  }

  private void change(String action, String path, Consumer<Consumer<Integer>> call) {
    changes.accept(new Change(action, path));
    if (write) {
      send(path, call);
    }
  }

  private void send(String path, Consumer<Consumer<Integer>> call) {
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    writes.add(answer);
    call.accept(
        code -> {
          if (code == 0) {
            answer.complete(true);
          } else {
            answer.completeExceptionally(LiveTree.refusal(code, path));
          }
        });
  }

  private void awaitWrites() throws InterruptedException {
    try {
      for (CompletableFuture<Boolean> answer : writes) {
        LiveTree.await(answer);
      }
      writes.clear();
    } catch (KeeperException e) {
      throw LiveTree.failure(e);
    }
  }
}

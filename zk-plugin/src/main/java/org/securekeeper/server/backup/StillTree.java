package org.securekeeper.server.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.txn.CloseSessionTxn;
import org.apache.zookeeper.txn.CreateContainerTxn;
import org.apache.zookeeper.txn.CreateTTLTxn;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.SetACLTxn;
import org.apache.zookeeper.txn.SetDataTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnHeader;
import org.jspecify.annotations.Nullable;

/**
 * The tree as it was at one zxid, while writes go on. Each transaction first leaves here what it is
 * about to change, if the walk has yet to show that. The zxid is chosen after the start, since only
 * the ledger's export tells it. The database's lock guards all that the two share.
 */
final class StillTree implements AutoCloseable {
  interface Visitor {
    void visit(Znode node) throws IOException, InterruptedException;
  }

  /** A node just before a transaction. */
  private record Before(long zxid, Znode node) {}

  private final HookedDatabase database;
  private final BiConsumer<TxnHeader, Record> listener = this::beforeApplying;
  private final Map<String, List<Before>> earlier = new HashMap<>();

  /**
   * For each parent, its children in {@link #earlier}. The live tree may not list them any more.
   */
  private final Map<String, List<String>> touched = new HashMap<>();

  private final DataTree tree;
  private final long start;
  private long lastSeen;
  private String position = "";
  private volatile long zxid = Long.MAX_VALUE;

  StillTree(HookedDatabase database) {
    this.database = database;
    tree = database.getDataTree();
    start =
        database.betweenTransactions(
            () -> {
              database.listeners.add(listener);
              lastSeen = tree.lastProcessedZxid;
              return lastSeen;
            });
  }

  /** The lowest zxid that can be shown. */
  long start() {
    return start;
  }

  /** Shows each node before its children, and siblings in the order of their names. */
  void walk(long at, Visitor visitor) throws IOException, InterruptedException {
    zxid = at;
    Deque<Iterator<String>> levels = new ArrayDeque<>(List.of(List.of("/").iterator()));
    while (!levels.isEmpty()) {
      if (!levels.element().hasNext()) {
        levels.pop();
        continue;
      }
      String path = levels.element().next();
      List<String> children = new ArrayList<>();
      Znode node = database.betweenTransactions(() -> look(path, children)).orElse(null);
      if (node != null) {
        visitor.visit(node);
      }
      if (!children.isEmpty()) {
        String prefix = path.equals("/") ? path : path + "/";
        levels.push(children.stream().sorted().distinct().map(prefix::concat).iterator());
      }
    }
    // A leader's snapshot, or the end of a term, changes the tree with no word to the listeners.
    if (database.betweenTransactions(
        () -> database.getDataTree() != tree || tree.lastProcessedZxid != lastSeen)) {
      throw new IOException("the ensemble changed its leader meanwhile");
    }
  }

  @Override
  public void close() {
    database.listeners.remove(listener);
  }

  /** Adds every name that may have been a child's then. */
  private Optional<Znode> look(String path, List<String> children) {
    position = path;
    List<String> changed = requireNonNullElse(touched.remove(path), List.of());
    Znode node = then(path);
    if (node != null && node.childCount() > 0) {
      DataNode live = tree.getNode(path);
      if (live != null) {
        children.addAll(live.getChildren());
      }
      children.addAll(changed);
    }
    return Optional.ofNullable(node);
  }

  /** The node as it was at the zxid, or null if there was none. */
  private @Nullable Znode then(String path) {
    for (Before state : requireNonNullElse(earlier.remove(path), List.<Before>of())) {
      if (state.zxid > zxid) {
        return unlessYounger(state.node);
      }
    }
    return unlessYounger(Znode.in(tree, path));
  }

  private @Nullable Znode unlessYounger(@Nullable Znode node) {
    return node != null && node.stat().getCzxid() <= zxid ? node : null;
  }

  private void beforeApplying(TxnHeader header, Record txn) {
    // A gap stays visible to the walk's last check.
    if (tree.lastProcessedZxid == lastSeen) {
      lastSeen = Math.max(lastSeen, header.getZxid());
    }
    for (String path : pathsOf(header, txn)) {
      keep(path, header.getZxid());
      keep(parentOf(path), header.getZxid());
    }
  }

  private void keep(String path, long before) {
    Znode node =
        Znode.comparePaths(path, position) > 0 ? unlessYounger(Znode.in(tree, path)) : null;
    if (node == null) {
      return;
    }
    List<Before> states = earlier.computeIfAbsent(path, unused -> new ArrayList<>(1));
    if (states.isEmpty() && !path.equals("/")) {
      touched.computeIfAbsent(parentOf(path), unused -> new ArrayList<>()).add(node.name());
    }
    if (states.isEmpty() || states.get(states.size() - 1).zxid <= zxid) {
      states.add(new Before(before, node));
    }
  }

  private Collection<String> pathsOf(TxnHeader header, Record txn) {
    List<String> paths = new ArrayList<>();
    if (header.getType() == OpCode.closeSession) {
      paths.addAll(tree.getEphemerals(header.getClientId()));
    }
    if (txn instanceof MultiTxn multi) {
      multi.getTxns().stream()
          .filter(part -> part.getType() != OpCode.error && part.getType() != OpCode.check)
          .forEach(part -> paths.add(pathOf(part)));
    } else if (txn instanceof CloseSessionTxn close) {
      paths.addAll(close.getPaths2Delete());
    } else if (txn instanceof CreateTxn create) {
      paths.add(create.getPath());
    } else if (txn instanceof CreateTTLTxn create) {
      paths.add(create.getPath());
    } else if (txn instanceof CreateContainerTxn create) {
      paths.add(create.getPath());
    } else if (txn instanceof DeleteTxn delete) {
      paths.add(delete.getPath());
    } else if (txn instanceof SetDataTxn set) {
      paths.add(set.getPath());
    } else if (txn instanceof SetACLTxn set) {
      paths.add(set.getPath());
    }
    return paths;
  }

  /** The record of every part starts with its path. */
  private static String pathOf(Txn part) {
    return new String(
        part.getData(), Integer.BYTES, ByteBuffer.wrap(part.getData()).getInt(), UTF_8);
  }

  private static String parentOf(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }
}

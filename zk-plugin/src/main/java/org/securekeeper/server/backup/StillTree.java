package org.securekeeper.server.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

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
 * about to change. The zxid is chosen after the start, since only the ledger's export tells it. The
 * database's lock guards all fields.
 */
final class StillTree implements AutoCloseable {
  interface Visitor {
    void visit(Znode node) throws IOException;
  }

  /** A node just before a transaction, or null if there was none. */
  private record Before(long zxid, @Nullable Znode node) {}

  private final HookedDatabase database;
  private final BiConsumer<TxnHeader, Record> listener = this::beforeApplying;
  private final Map<String, List<Before>> earlier = new HashMap<>();

  /** For each parent, the paths in {@link #earlier}. The live tree may not list them any more. */
  private final Map<String, List<String>> touched = new HashMap<>();

  private final DataTree tree;
  private final long start;
  private long lastSeen;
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
  void walk(long at, Visitor visitor) throws IOException {
    zxid = at;
    Deque<Iterator<String>> levels = new ArrayDeque<>(List.of(List.of("/").iterator()));
    while (!levels.isEmpty()) {
      if (!levels.element().hasNext()) {
        levels.pop();
        continue;
      }
      String path = levels.element().next();
      List<String> children = new ArrayList<>();
      Znode node = database.betweenTransactions(() -> look(path, children)).node;
      if (node != null) {
        visitor.visit(node);
      }
      if (!children.isEmpty()) {
        levels.push(children.stream().sorted().distinct().iterator());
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

  /** Adds every path that may have been a child then. */
  private Before look(String path, List<String> children) {
    Before then = firstAfter(earlier.getOrDefault(path, List.of()));
    Znode node = then != null ? then.node : Znode.in(tree, path);
    if (node != null && node.childCount() > 0) {
      DataNode live = tree.getNode(path);
      String prefix = path.equals("/") ? path : path + "/";
      if (live != null) {
        live.getChildren().forEach(name -> children.add(prefix + name));
      }
      children.addAll(touched.getOrDefault(path, List.of()));
    }
    return new Before(zxid, node);
  }

  private @Nullable Before firstAfter(List<Before> states) {
    for (Before state : states) {
      if (state.zxid > zxid) {
        return state;
      }
    }
    return null;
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
    List<Before> states = earlier.computeIfAbsent(path, unused -> new ArrayList<>(1));
    if (states.isEmpty() && !path.equals("/")) {
      touched.computeIfAbsent(parentOf(path), unused -> new ArrayList<>()).add(path);
    }
    if (states.isEmpty() || states.get(states.size() - 1).zxid <= zxid) {
      states.add(new Before(before, Znode.in(tree, path)));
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

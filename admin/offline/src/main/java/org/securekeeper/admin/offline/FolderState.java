package org.securekeeper.admin.offline;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.TreeMap;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.jspecify.annotations.Nullable;

/**
 * What a data folder holds once its log is replayed. Iteration gives each node before its children,
 * and siblings in the order of their stored names.
 */
public final class FolderState implements Iterable<Znode> {
  final DataTree tree = new DataTree();
  final Map<Long, Integer> sessions = new TreeMap<>();
  final List<String> faults = new ArrayList<>();
  final List<String> notes = new ArrayList<>();
  boolean hasOrphans;

  FolderState() {}

  /** The last transaction that the state includes. */
  public long zxid() {
    return tree.lastProcessedZxid;
  }

  /** The number of nodes, with the root and ZooKeeper's own. */
  public int size() {
    // ZooKeeper files the root under both "" and "/".
    return tree.getNodeCount() - 1;
  }

  /** Damage to the files, one sentence each. If there is any, the state may be wrong. */
  public List<String> faults() {
    return Collections.unmodifiableList(faults);
  }

  public @Nullable Znode node(String path) {
    DataNode node = tree.getNode(path);
    return node == null ? null : new Znode(tree, path, node);
  }

  @Override
  public Iterator<Znode> iterator() {
    return new Walk("/");
  }

  /** The node at {@code path}, if there is one, and all below it. */
  Iterable<Znode> subtree(String path) {
    return () -> new Walk(path);
  }

  /** Holds a stack of its own, as a tree can be deeper than the thread's. */
  private final class Walk implements Iterator<Znode> {
    private record Level(String prefix, Iterator<String> names) {}

    private final Deque<Level> levels = new ArrayDeque<>();
    private @Nullable Znode next;

    Walk(String top) {
      next = node(top);
    }

    @Override
    public boolean hasNext() {
      return next != null;
    }

    @Override
    public Znode next() {
      Znode current = next;
      if (current == null) {
        throw new NoSuchElementException();
      }
      if (current.childCount() > 0) {
        String[] names = current.childNames();
        Arrays.sort(names);
        String prefix = current.path().equals("/") ? "/" : current.path() + "/";
        levels.push(new Level(prefix, Arrays.asList(names).iterator()));
      }
      next = null;
      while (next == null && !levels.isEmpty()) {
        Level level = levels.element();
        if (level.names.hasNext()) {
          String path = level.prefix + level.names.next();
          // A forged child with an empty name would lead back to the root, for ever.
          next = path.equals("/") ? null : node(path);
        } else {
          levels.pop();
        }
      }
      return current;
    }
  }
}

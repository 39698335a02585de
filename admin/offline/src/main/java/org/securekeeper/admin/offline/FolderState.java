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
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.ReplayableTree;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.backup.Znode;

/** What a data folder holds once its log is replayed. */
public final class FolderState implements StoredTree {
  final DataTree tree = new ReplayableTree();
  final Map<Long, Integer> sessions = new TreeMap<>();
  final List<String> faults = new ArrayList<>();
  final List<String> notes = new ArrayList<>();
  boolean hasOrphans;

  FolderState() {}

  @Override
  public long zxid() {
    return tree.lastProcessedZxid;
  }

  @Override
  public int size() {
    // ZooKeeper files the root under both "" and "/".
    return tree.getNodeCount() - 1;
  }

  @Override
  public Map<Long, Integer> sessions() {
    return sessions;
  }

  @Override
  public boolean hasOrphans() {
    return hasOrphans;
  }

  @Override
  public List<String> faults() {
    return Collections.unmodifiableList(faults);
  }

  public @Nullable Znode node(String path) {
    return Znode.in(tree, path);
  }

  String[] childNames(String path) {
    return tree.getNode(path).getChildren().toArray(String[]::new);
  }

  @Override
  public Iterator<Znode> iterator() {
    return new Walk("/");
  }

  @Override
  public Iterable<Znode> subtree(String path) {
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
        String[] names = childNames(current.path());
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

package org.apache.zookeeper.server;

import java.util.AbstractSet;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds a tree's nodes by their paths, without keeping those. ZooKeeper's own index has each whole
 * path, which takes 45 bytes or more for each level once it is encrypted.
 */
final class TreeIndex extends NodeHashMapImpl {
  /** A whole path is quicker to compare, and this many of them take little room. */
  static final int WHOLE_PATHS = 10_000;

  private final Map<Place, Place> places = new ConcurrentHashMap<>();

  /** Equal to any other that spells the same path. Without a parent, the name is the whole path. */
  private record Place(@Nullable Place parent, String name, int hash, @Nullable DataNode node) {
    String path() {
      Deque<String> names = new ArrayDeque<>();
      for (Place at = this; at != null; at = at.parent) {
        names.addFirst(at.name);
      }
      return String.join("/", names);
    }

    boolean spells(String path) {
      int end = path.length();
      Place at = this;
      for (; at.parent != null; at = at.parent) {
        end -= at.name.length() + 1;
        if (end < 0 || path.charAt(end) != '/' || !path.startsWith(at.name, end + 1)) {
          return false;
        }
      }
      return at.name.equals(path.substring(0, end));
    }

    boolean isBelow(Place top, String topAndSlash) {
      Place at = this;
      for (; at.parent != null; at = at.parent) {
        if (at.parent.equals(top)) {
          return true;
        }
      }
      return at.name.startsWith(topAndSlash);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Place place
          && hash == place.hash
          && (parent == null
              ? place.spells(name)
              : spells(place.parent == null ? place.name : place.path()));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Takes the place of a new tree's own index. */
  TreeIndex(DataTree tree) {
    super(new DigestCalculator());
    for (var entry : Private.NODES.get(tree).entrySet()) {
      putWithoutDigest(entry.getKey(), entry.getValue());
      if (!entry.getKey().equals("/")) {
        postChange(entry.getKey(), entry.getValue());
      }
    }
    Private.NODES.set(tree, this);
  }

  int countBelow(String path) {
    Place top = probe(path);
    String start = path + "/";
    return (int) places.keySet().stream().filter(place -> place.isBelow(top, start)).count();
  }

  @Override
  public @Nullable DataNode get(String path) {
    return nodeOf(places.get(probe(path)));
  }

  @Override
  public @Nullable DataNode put(String path, DataNode node) {
    DataNode old = putWithoutDigest(path, node);
    postChange(path, node);
    return forget(path, old);
  }

  @Override
  public @Nullable DataNode putWithoutDigest(String path, DataNode node) {
    int slash = places.size() < WHOLE_PATHS ? -1 : path.lastIndexOf('/');
    Place parent = slash < 0 ? null : places.get(probe(path.substring(0, slash)));
    String name = parent == null ? path : path.substring(slash + 1);
    DataNode above = nodeOf(parent);
    if (above != null && !name.isEmpty()) {
      // ZooKeeper lists the name there too, just before or after this. So one copy serves both.
      synchronized (above) {
        above.removeChild(name);
        above.addChild(name);
      }
    }
    Place place = new Place(parent, name, path.hashCode(), node);
    return nodeOf(places.put(place, place));
  }

  @Override
  public @Nullable DataNode remove(String path) {
    return forget(path, nodeOf(places.remove(probe(path))));
  }

  @Override
  public Set<Map.Entry<String, DataNode>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Map.Entry<String, DataNode>> iterator() {
        return places.values().stream().map(it -> Map.entry(it.path(), it.node)).iterator();
      }

      @Override
      public int size() {
        return places.size();
      }
    };
  }

  @Override
  public void clear() {
    places.clear();
    super.clear();
  }

  @Override
  public int size() {
    return places.size();
  }

  /** Takes a node that has left the index out of ZooKeeper's digest. */
  private @Nullable DataNode forget(String path, @Nullable DataNode node) {
    if (node != null) {
      preChange(path, node);
    }
    return node;
  }

  private static Place probe(String path) {
    return new Place(null, path, path.hashCode(), null);
  }

  private static @Nullable DataNode nodeOf(@Nullable Place place) {
    return place == null ? null : place.node;
  }
}

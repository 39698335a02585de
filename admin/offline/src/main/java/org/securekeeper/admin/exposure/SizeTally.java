package org.securekeeper.admin.exposure;

import java.util.HashMap;
import java.util.Map;

/** The stored sizes of a set of nodes, and what they give away. */
public final class SizeTally {
  private final Map<Integer, Long> nodesBySize = new HashMap<>();
  private long nodes;
  private long bytes;

  /**
   * What a host can tell from sizes alone.
   *
   * @param sizes how many different sizes there are
   * @param unique how many nodes have a size that no other has
   * @param bits the Shannon entropy of a random node's size: what it says about which node that is
   */
  public record Summary(int sizes, long unique, double bits, long bytes) {}

  void add(int size) {
    nodesBySize.merge(size, 1L, Long::sum);
    nodes++;
    bytes += size;
  }

  long nodes() {
    return nodes;
  }

  Summary summary() {
    long unique = 0;
    double bits = 0;
    for (long count : nodesBySize.values()) {
      // A node on its own has no other to be told from.
      unique += count == 1 && nodes > 1 ? 1 : 0;
      bits += (double) count / nodes * Math.log((double) nodes / count) / Math.log(2);
    }
    return new Summary(nodesBySize.size(), unique, bits, bytes);
  }
}

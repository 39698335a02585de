package org.securekeeper.admin.exposure;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.policy.Policy;

/** Adds up, per subtree, what a host sees of the nodes in it. */
public final class Exposure {
  /**
   * One subtree, its top included. The field names are the keys of {@code exposure --json}.
   *
   * @param levels how far its deepest node lies below its top
   * @param maxChildren the most children that one of its nodes has
   */
  public record Row(
      String path,
      long nodes,
      int levels,
      int maxChildren,
      SizeTally.Summary now,
      SizeTally.@Nullable Summary proposed) {}

  /** What {@code exposure --json} prints. */
  public record Report(long unreadable, long subtreesLeftOut, List<Row> subtrees) {}

  private static final class Subtree {
    final SizeTally now = new SizeTally();
    final SizeTally proposed = new SizeTally();
    int levels;
    int maxChildren;
  }

  private final int depth;
  private final Set<String> ruled;
  private final Map<String, Subtree> subtrees = new HashMap<>();

  /** Has a row for each parent down to {@code depth}, and for each path in {@code ruled}. */
  Exposure(int depth, Set<String> ruled) {
    this.depth = depth;
    this.ruled = ruled;
    subtrees.put("/", new Subtree());
  }

  /** Parents come before their children. The sizes are those of the stored payload. */
  void add(String path, int children, int size, int proposedSize) {
    if (ruled.contains(path) || (children > 0 && NodePaths.depth(path) <= depth)) {
      subtrees.putIfAbsent(path, new Subtree());
    }
    int levels = 0;
    for (String top : Policy.lineage(path)) {
      Subtree subtree = subtrees.get(top);
      if (subtree != null) {
        subtree.levels = Math.max(subtree.levels, levels);
        subtree.maxChildren = Math.max(subtree.maxChildren, children);
        // The root has no envelope until a client writes it.
        if (size > 0 || !path.equals("/")) {
          subtree.now.add(size);
          subtree.proposed.add(proposedSize);
        }
      }
      levels++;
    }
  }

  /** The subtrees with the most nodes, in the order of a walk. */
  Report report(int limit, boolean withProposal, long unreadable) {
    Comparator<Row> walk = Comparator.comparing(Row::path, NodePaths::compare);
    List<Row> rows =
        subtrees.entrySet().stream()
            .map(each -> row(each.getKey(), each.getValue(), withProposal))
            .sorted(Comparator.comparingLong(Row::nodes).reversed().thenComparing(walk))
            .limit(limit)
            .sorted(walk)
            .toList();
    return new Report(unreadable, subtrees.size() - rows.size(), rows);
  }

  private static Row row(String path, Subtree subtree, boolean withProposal) {
    return new Row(
        path,
        subtree.now.nodes(),
        subtree.levels,
        subtree.maxChildren,
        subtree.now.summary(),
        withProposal ? subtree.proposed.summary() : null);
  }
}

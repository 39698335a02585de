package org.securekeeper.admin.exposure;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.server.backup.Znode;

/** Adds up, per subtree, what a host sees of the nodes in it. */
public final class Exposure {
  /**
   * One subtree, its top included. The field names are the keys of {@code exposure --json}.
   *
   * @param levels how far its deepest node lies below its top
   * @param maxChildren the most children that one of its nodes has
   * @param readNow a read of a node in it, or null if the policy is not known
   */
  public record Row(
      String path,
      long nodes,
      int levels,
      int maxChildren,
      SizeTally.Summary now,
      SizeTally.@Nullable Summary proposed,
      ReadTally.@Nullable Summary readNow,
      ReadTally.@Nullable Summary readProposed) {
    /** A row that says nothing about reads. */
    public Row(
        String path,
        long nodes,
        int levels,
        int maxChildren,
        SizeTally.Summary now,
        SizeTally.@Nullable Summary proposed) {
      this(path, nodes, levels, maxChildren, now, proposed, null, null);
    }
  }

  /** What {@code exposure --json} prints. */
  public record Report(long unreadable, long subtreesLeftOut, List<Row> subtrees) {}

  private static final class Subtree {
    final SizeTally now = new SizeTally();
    final SizeTally proposed = new SizeTally();
    final ReadTally readNow = new ReadTally();
    final ReadTally readProposed = new ReadTally();
    int levels;
    int maxChildren;
  }

  private final int depth;
  private final Set<String> ruled = new HashSet<>();
  private final Map<String, Subtree> subtrees = new HashMap<>();
  private final boolean knowsPolicy;
  private final Groups groupsNow;
  private final Groups groupsProposed;

  /** Has a row for each parent down to {@code depth}, and for each path that has a rule. */
  Exposure(int depth, @Nullable Policy present, Policy proposed) {
    this.depth = depth;
    knowsPolicy = present != null;
    Policy now = Objects.requireNonNullElse(present, Policy.NONE);
    for (Policy policy : List.of(now, proposed)) {
      ruled.addAll(policy.padding().keySet());
      ruled.addAll(policy.cover().keySet());
    }
    groupsNow = groups(now, subtree -> subtree.readNow);
    groupsProposed = groups(proposed, subtree -> subtree.readProposed);
    subtrees.put("/", new Subtree());
  }

  private Groups groups(Policy policy, Function<Subtree, ReadTally> tally) {
    return new Groups(
        policy,
        (path, nodes, bytes) ->
            Policy.lineage(path).stream()
                .map(subtrees::get)
                .filter(Objects::nonNull)
                .forEach(subtree -> tally.apply(subtree).add(nodes, bytes)));
  }

  /** Parents come before their children. The sizes are those of the stored payload. */
  void add(String path, long tag, int children, int size, int proposedSize) {
    if (ruled.contains(path) || (children > 0 && NodePaths.depth(path) <= depth)) {
      subtrees.putIfAbsent(path, new Subtree());
    }
    // The root has no envelope until a client writes it.
    boolean counts = size > 0 || !path.equals("/");
    if (counts && knowsPolicy) {
      groupsNow.add(path, tag, size);
      groupsProposed.add(path, tag, proposedSize);
    }
    int levels = 0;
    for (String top : Policy.lineage(path)) {
      Subtree subtree = subtrees.get(top);
      if (subtree != null) {
        subtree.levels = Math.max(subtree.levels, levels);
        subtree.maxChildren = Math.max(subtree.maxChildren, children);
        if (counts) {
          subtree.now.add(size);
          subtree.proposed.add(proposedSize);
        }
      }
      levels++;
    }
  }

  /** The subtrees with the most nodes, in the order of a walk. */
  Report report(int limit, boolean withProposal, long unreadable) {
    groupsNow.finish();
    groupsProposed.finish();
    Comparator<Row> walk = Comparator.comparing(Row::path, Znode::comparePaths);
    List<Row> rows =
        subtrees.entrySet().stream()
            .map(each -> row(each.getKey(), each.getValue(), withProposal))
            .sorted(Comparator.comparingLong(Row::nodes).reversed().thenComparing(walk))
            .limit(limit)
            .sorted(walk)
            .toList();
    return new Report(unreadable, subtrees.size() - rows.size(), rows);
  }

  private Row row(String path, Subtree subtree, boolean withProposal) {
    return new Row(
        path,
        subtree.now.nodes(),
        subtree.levels,
        subtree.maxChildren,
        subtree.now.summary(),
        withProposal ? subtree.proposed.summary() : null,
        knowsPolicy ? subtree.readNow.summary() : null,
        withProposal && knowsPolicy ? subtree.readProposed.summary() : null);
  }
}

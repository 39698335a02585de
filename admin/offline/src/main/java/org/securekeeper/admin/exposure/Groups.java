package org.securekeeper.admin.exposure;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.securekeeper.admin.policy.Policy;

/** Sorts nodes into the groups in which one policy has them read, as the core's roster does. */
final class Groups {
  /** Hears of a node, the number of nodes in its group, and their stored bytes. */
  interface Sink {
    void read(String path, int nodes, long bytes);
  }

  private record Member(String path, long tag, int size) {}

  private final Policy policy;
  private final Sink sink;
  private final Map<String, List<Member>> byParent = new HashMap<>();

  Groups(Policy policy, Sink sink) {
    this.policy = policy;
    this.sink = sink;
  }

  void add(String path, long tag, int size) {
    if (policy.coverRule(path).isPresent()) {
      byParent
          .computeIfAbsent(Policy.lineage(path).get(1), parent -> new ArrayList<>())
          .add(new Member(path, tag, size));
    } else {
      sink.read(path, 1, size);
    }
  }

  void finish() {
    for (List<Member> children : byParent.values()) {
      String rule = policy.coverRule(children.get(0).path).orElseThrow();
      split(children, policy.cover().getOrDefault(rule, 0), Long.MIN_VALUE);
    }
    byParent.clear();
  }

  private void split(List<Member> group, int size, long bit) {
    List<Member> zeros = group.stream().filter(it -> (it.tag & bit) == 0).toList();
    List<Member> ones = group.stream().filter(it -> (it.tag & bit) != 0).toList();
    if (3 * Math.min(zeros.size(), ones.size()) >= 2 * size) {
      split(zeros, size, bit >>> 1);
      split(ones, size, bit >>> 1);
    } else {
      long bytes = group.stream().mapToLong(Member::size).sum();
      group.forEach(member -> sink.read(member.path, group.size(), bytes));
    }
  }
}

package org.securekeeper.admin.offline;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;

/** Finds the ACL entries that no client of the migrated cluster can meet. */
final class AclReport {
  private static final class Use {
    final String firstPath;
    long nodes;
    long lockedNodes;

    Use(String firstPath) {
      this.firstPath = firstPath;
    }
  }

  private final Predicate<String> usableScheme;
  private final Map<Id, Use> uses = new LinkedHashMap<>();

  AclReport(Predicate<String> usableScheme) {
    this.usableScheme = usableScheme;
  }

  void count(PlainNode node) {
    List<Id> unmet = new ArrayList<>(0);
    boolean locked = true;
    for (ACL entry : node.acl()) {
      if (usableScheme.test(entry.getId().getScheme())) {
        locked = false;
      } else if (!unmet.contains(entry.getId())) {
        unmet.add(entry.getId());
      }
    }
    for (Id id : unmet) {
      Use use = uses.computeIfAbsent(id, unused -> new Use(node.path()));
      use.nodes++;
      use.lockedNodes += locked ? 1 : 0;
    }
  }

  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    uses.forEach(
        (id, use) -> {
          String detail =
              String.format(
                  Locale.ROOT,
                  "no client can meet %s:%s (nodes that name it: %,d; with no other way in: %,d)."
                      + " Change the ACL, or allow the scheme.",
                  id.getScheme(),
                  id.getId(),
                  use.nodes,
                  use.lockedNodes);
          findings.add(new Finding("acl", use.firstPath, detail));
        });
    return findings;
  }
}

package org.securekeeper.admin.policy;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** What the rest of a policy must be like, if cover is to hide anything. */
final class CoverRule {
  static final int SMALLEST = 2;
  static final int LARGEST = 256;
  static final int MAX_RULES = 1_000;

  private CoverRule() {}

  /** Why a rule for {@code path} would not work, and the fix. */
  static Optional<String> problem(
      String path, int size, Map<String, Integer> padding, List<String> audit) {
    List<String> lineage = Policy.lineage(path);
    if (size < SMALLEST || size > LARGEST) {
      return Optional.of("a group has %d to %d nodes".formatted(SMALLEST, LARGEST));
    }
    if (lineage.contains("/zookeeper")) {
      return Optional.of("the host knows the nodes in /zookeeper, so remove this rule");
    }
    if (lineage.stream().map(padding::get).filter(Objects::nonNull).findFirst().orElse(1) == 1) {
      return Optional.of(
          "cover needs pad on the same subtree, or sizes would tell its nodes apart. Add '%s: 1024' under pad"
              .formatted(path));
    }
    Optional<String> unpadded =
        padding.entrySet().stream()
            .filter(rule -> rule.getValue() == 1 && isBelow(rule.getKey(), path))
            .map(Map.Entry::getKey)
            .map(
                "cover needs pad on the whole subtree, and %s turns it off. Remove that rule"
                    ::formatted)
            .findFirst();
    if (unpadded.isPresent() || lineage.stream().anyMatch(audit::contains)) {
      return unpadded;
    }
    return audit.stream()
        .filter(other -> isBelow(other, path))
        .findFirst()
        .map(
            other ->
                "the audit trail would show the host each read of %s. Audit all of %s, or none of it"
                    .formatted(other, path));
  }

  private static boolean isBelow(String path, String top) {
    return !path.equals(top) && path.startsWith(top.equals("/") ? top : top + "/");
  }
}

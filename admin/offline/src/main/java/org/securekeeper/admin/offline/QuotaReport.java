package org.securekeeper.admin.offline;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;

/** Finds the byte quotas that the migrated values pass. ZooKeeper counts stored bytes. */
final class QuotaReport {
  private static final class Quota {
    final StatsTrack limits;
    long stored;

    Quota(StatsTrack limits) {
      this.limits = limits;
    }
  }

  private final Map<String, Quota> quotas = new TreeMap<>();

  /** Takes note of a node under {@code /zookeeper/quota}. All come before the first count. */
  void learn(PlainNode node) {
    byte[] data = node.data();
    if (data == null || !NodePaths.isQuotaLimit(node.path())) {
      return;
    }
    try {
      String path = Quotas.trimQuotaPath(NodePaths.parent(node.path()));
      quotas.put(path, new Quota(new StatsTrack(data)));
    } catch (NumberFormatException | IndexOutOfBoundsException notALimit) {
      // ZooKeeper cannot enforce it either, and the node is copied as it is.
    }
  }

  void count(String path, int storedBytes) {
    for (String top = path; !quotas.isEmpty() && !top.equals("/"); top = NodePaths.parent(top)) {
      Quota quota = quotas.get(top);
      if (quota != null) {
        quota.stored += storedBytes;
      }
    }
  }

  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    quotas.forEach(
        (path, quota) -> {
          long hard = quota.limits.getByteHardLimit();
          boolean passesHard = hard >= 0 && quota.stored > hard;
          long limit = passesHard ? hard : quota.limits.getBytes();
          if (limit >= 0 && quota.stored > limit) {
            String detail =
                String.format(
                    Locale.ROOT,
                    "%,d stored bytes pass its %s limit of %,d. Raise it with setquota.",
                    quota.stored,
                    passesHard ? "hard" : "soft",
                    limit);
            findings.add(new Finding("quota", path, detail));
          }
        });
    return findings;
  }
}

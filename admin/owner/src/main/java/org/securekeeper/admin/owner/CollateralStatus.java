package org.securekeeper.admin.owner;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How recent Intel's patch levels must be, and how recent they were.
 *
 * @param tcbList {@code standard} or {@code early}
 * @param minTcbEvaluation zero if there is no floor
 * @param lastTcbEvaluation the lowest number among the replicas' last accepted evidence
 */
public record CollateralStatus(
    @Nullable String source,
    String tcbList,
    int minTcbEvaluation,
    @Nullable Long lastTcbEvaluation) {

  /** What the owner should know about these settings, in sentences. */
  public List<String> warnings() {
    Long seen = lastTcbEvaluation;
    if (seen != null && seen < minTcbEvaluation) {
      return List.of(
          "A replica was last judged by TCB evaluation %d. It gets no bundle until the collateral has %d."
              .formatted(seen, minTcbEvaluation));
    }
    return List.of();
  }
}

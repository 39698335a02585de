package org.securekeeper.evidence;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which of Intel's advisories this build answers, and under which TCB statuses. A quote cannot show
 * how an enclave was compiled, so Intel leaves that to whoever checks it.
 */
public final class Advisories {
  /** Both are stale-data leaks, which the SDK's copies across the boundary guard against. */
  private static final Set<String> ANSWERED = Set.of("INTEL-SA-00615", "INTEL-SA-00657");

  /** The guards assume current microcode, and that hyper-threading is off where Intel asks it. */
  private static final Set<String> SOUND_STATUSES = Set.of("UpToDate", "SWHardeningNeeded");

  private static final Map<String, String> OPEN =
      Map.of(
          "INTEL-SA-00161",
          "L1 terminal fault; turn hyper-threading off",
          "INTEL-SA-00219",
          "a leak to the integrated graphics; turn them off",
          "INTEL-SA-00289",
          "Plundervolt; update the firmware and set its overclocking lock",
          "INTEL-SA-00334",
          "load value injection, by which the host may read the enclave's keys; use a CPU that is not affected");

  private Advisories() {}

  /** Why accepting this advisory is a risk. Empty if this build answers it. */
  public static Optional<String> riskOfAdvisory(String id) {
    if (ANSWERED.contains(id)) {
      return Optional.empty();
    }
    return Optional.of(
        OPEN.containsKey(id)
            ? "This build is NOT safe under %s (%s).".formatted(id, OPEN.get(id))
            : "This build is not known to be safe under %s (read Intel's advisory).".formatted(id));
  }

  /** Why accepting this status is a risk. Empty if only the advisories decide. */
  public static Optional<String> riskOfStatus(String status) {
    if (SOUND_STATUSES.contains(status)) {
      return Optional.empty();
    }
    return Optional.of(
        "This build is NOT safe under the status %s (%s)."
            .formatted(
                status,
                status.startsWith("OutOfDate")
                    ? "update the machine's firmware and Intel's packages"
                    : "change the firmware setting that the advisories name, such as hyper-threading"));
  }

  /** What to do about a refused platform. A command is offered only if all of it is safe. */
  static String advice(String status, List<String> advisories, boolean owner) {
    List<String> risks =
        Stream.concat(
                riskOfStatus(status).stream(),
                advisories.stream().flatMap(id -> riskOfAdvisory(id).stream()))
            .toList();
    if (!risks.isEmpty()) {
      return String.join(" ", risks);
    }
    if (advisories.isEmpty() && !status.equals("UpToDate")) {
      return "Intel names no advisory for it, so this build is not known to be safe there.";
    }
    String subject = advisories.isEmpty() ? status : String.join(" and ", advisories);
    return "This build is safe under %s. To accept that, %s"
        .formatted(subject, owner ? command(status, advisories) : calls(status, advisories));
  }

  private static String command(String status, List<String> advisories) {
    return "run 'securekeeper trust add --owner DIR --tcb-status "
        + status
        + (advisories.isEmpty() ? "" : " --advisory " + String.join(",", advisories))
        + "'";
  }

  private static String calls(String status, List<String> advisories) {
    return "give the client's TrustPolicy .withTcbStatuses(%s).withAdvisories(%s)"
        .formatted(list(Stream.of("UpToDate", status).distinct().toList()), list(advisories));
  }

  private static String list(Collection<String> values) {
    return "List.of(" + String.join(", ", values.stream().map(v -> '"' + v + '"').toList()) + ")";
  }
}

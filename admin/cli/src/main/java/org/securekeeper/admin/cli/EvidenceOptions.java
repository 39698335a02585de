package org.securekeeper.admin.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;
import picocli.CommandLine.Option;

/** What a client expects of an enclave. Each option needs {@code --measurement} beside it. */
final class EvidenceOptions {
  @Option(
      names = "--measurement",
      required = true,
      paramLabel = "HEX",
      split = ",",
      description = "The builds to trust, as 'trust show' prints them.")
  private List<String> measurements = new ArrayList<>();

  @Option(
      names = "--collateral",
      paramLabel = "URL|DIR",
      description = "A caching service or a folder. SGX needs it.")
  private @Nullable String collateral;

  @Option(
      names = "--platform",
      paramLabel = "ID",
      split = ",",
      description = "The machines to trust. Default: those that the owner trusts.")
  private List<String> platforms = new ArrayList<>();

  @Option(
      names = "--tcb-status",
      paramLabel = "STATUS",
      split = ",",
      description = "Statuses to accept besides UpToDate.")
  private List<String> tcbStatuses = new ArrayList<>();

  @Option(
      names = "--advisory",
      paramLabel = "ID",
      split = ",",
      description = "Advisories to accept.")
  private List<String> advisories = new ArrayList<>();

  @Option(
      names = "--min-tcb-evaluation",
      paramLabel = "N",
      description = "Refuse collateral with a lower evaluation number.")
  private int minTcbEvaluation;

  @Option(
      names = "--tcb-list",
      paramLabel = "LIST",
      description = "standard (the default) or early.")
  private String tcbList = TcbList.STANDARD.label();

  @Option(
      names = "--insecure-allow-software",
      description = "Accept backends without isolation, whose evidence any host can make up.")
  private boolean allowSoftware;

  EnclaveTls.Builder applyTo(EnclaveTls.Builder builder) {
    TrustPolicy usual = TrustPolicy.forHardware();
    List<String> statuses = new ArrayList<>(usual.tcbStatuses());
    statuses.addAll(tcbStatuses);
    builder.trustPolicy(
        usual
            .withMeasurements(measurements)
            .withPlatforms(platforms)
            .withTcbStatuses(statuses)
            .withAdvisories(advisories)
            .withMinTcbEvaluation(minTcbEvaluation)
            .withTcbList(TcbList.parse(tcbList)));
    if (measurements.isEmpty()) {
      throw new IllegalArgumentException("--measurement names no build.");
    }
    if (collateral != null) {
      builder.collateral(CollateralSource.parse(collateral));
    } else if (!allowSoftware
        && measurements.stream().map(TrustPolicy::measurement).noneMatch(TrustPolicy::isOfNitro)) {
      throw new IllegalArgumentException(
          "No replica could pass. Add --collateral for hardware, or --insecure-allow-software for"
              + " a 'dev' cluster.");
    }
    return allowSoftware ? builder.insecureAllowSoftware() : builder;
  }

  String describe() {
    return allowSoftware
        ? "Checking evidence, but accepting backends that give NO isolation."
        : "Checking each replica's evidence.";
  }
}

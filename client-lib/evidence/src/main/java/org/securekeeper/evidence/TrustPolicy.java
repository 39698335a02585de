package org.securekeeper.evidence;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Which enclaves to believe. Every set is an allow-list. Values are checked and brought to one
 * spelling on the way in; a bad one throws an {@link IllegalArgumentException} fit to show to
 * users.
 *
 * @param hardware whether to refuse backends without isolation
 * @param measurements in hex: SGX's MRENCLAVE, or the hash of a Nitro image's PCR0 to PCR2. To list
 *     one of Nitro's is to trust AWS.
 * @param platforms SGX machines, by the PPID in their PCK certificate, and EC2 instances, by their
 *     id or its PCR4
 * @param tcbStatuses Intel's TCB statuses, such as {@code UpToDate}
 * @param advisories Intel's advisories that may apply to a platform, such as {@code INTEL-SA-00615}
 * @param minTcbEvaluation the lowest {@code tcbEvaluationDataNumber} that collateral may have.
 *     Intel raises that number whenever it asks for newer patches. Zero accepts any current
 *     collateral.
 * @param tcbList which of Intel's lists to ask a service for
 */
public record TrustPolicy(
    boolean hardware,
    Set<String> measurements,
    Set<String> platforms,
    Set<String> tcbStatuses,
    Set<String> advisories,
    int minTcbEvaluation,
    TcbList tcbList) {

  // Revoked is left out on purpose: no policy can accept it.
  private static final List<String> STATUSES =
      List.of(
          "UpToDate",
          "SWHardeningNeeded",
          "ConfigurationNeeded",
          "ConfigurationAndSWHardeningNeeded",
          "OutOfDate",
          "OutOfDateConfigurationNeeded");

  public TrustPolicy {
    measurements = normalise(measurements, TrustPolicy::measurement);
    platforms = normalise(platforms, TrustPolicy::platform);
    tcbStatuses = normalise(tcbStatuses, TrustPolicy::tcbStatus);
    advisories = normalise(advisories, TrustPolicy::advisory);
    if (minTcbEvaluation < 0) {
      throw new IllegalArgumentException("A TCB evaluation number cannot be negative");
    }
    tcbList = Objects.requireNonNullElse(tcbList, TcbList.STANDARD);
  }

  /** With the standard list and no floor. To change a policy, use its {@code with} methods. */
  public TrustPolicy(
      boolean hardware,
      Set<String> measurements,
      Set<String> platforms,
      Set<String> tcbStatuses,
      Set<String> advisories) {
    this(hardware, measurements, platforms, tcbStatuses, advisories, 0, TcbList.STANDARD);
  }

  /** Wants hardware that is up to date. It accepts nothing until it has a measurement. */
  public static TrustPolicy forHardware() {
    return new TrustPolicy(true, Set.of(), Set.of(), Set.of("UpToDate"), Set.of());
  }

  /** Also accepts the evidence of backends without isolation, which any host can make up. */
  public static TrustPolicy insecureAllowSoftware() {
    return new TrustPolicy(false, Set.of(), Set.of(), Set.of("UpToDate"), Set.of());
  }

  public TrustPolicy withMeasurements(Collection<String> values) {
    return new TrustPolicy(
        hardware,
        Set.copyOf(values),
        platforms,
        tcbStatuses,
        advisories,
        minTcbEvaluation,
        tcbList);
  }

  public TrustPolicy withPlatforms(Collection<String> values) {
    return new TrustPolicy(
        hardware,
        measurements,
        Set.copyOf(values),
        tcbStatuses,
        advisories,
        minTcbEvaluation,
        tcbList);
  }

  public TrustPolicy withTcbStatuses(Collection<String> values) {
    return new TrustPolicy(
        hardware,
        measurements,
        platforms,
        Set.copyOf(values),
        advisories,
        minTcbEvaluation,
        tcbList);
  }

  public TrustPolicy withAdvisories(Collection<String> values) {
    return new TrustPolicy(
        hardware,
        measurements,
        platforms,
        tcbStatuses,
        Set.copyOf(values),
        minTcbEvaluation,
        tcbList);
  }

  public TrustPolicy withMinTcbEvaluation(int floor) {
    return new TrustPolicy(
        hardware, measurements, platforms, tcbStatuses, advisories, floor, tcbList);
  }

  public TrustPolicy withTcbList(TcbList list) {
    return new TrustPolicy(
        hardware, measurements, platforms, tcbStatuses, advisories, minTcbEvaluation, list);
  }

  /** This policy, but accepting what {@link #insecureAllowSoftware} does too. */
  public TrustPolicy withInsecureSoftware() {
    return new TrustPolicy(
        false, measurements, platforms, tcbStatuses, advisories, minTcbEvaluation, tcbList);
  }

  /** A measurement as this policy spells it. */
  public static String measurement(String text) {
    String value = digits(text);
    return value.matches("[0-9a-f]{96}") ? value : hex(text, 64, "measurement", " (96 for Nitro)");
  }

  /** Whether a measurement or platform, as this policy spells it, is one of Nitro's. */
  public static boolean isOfNitro(String value) {
    return value.matches("[0-9a-f]{96}|i-[0-9a-f]{8}|i-[0-9a-f]{17}");
  }

  /** A platform as this policy spells it. */
  public static String platform(String text) {
    String value = digits(text);
    return isOfNitro(value)
        ? value
        : hex(text, 32, "platform id (PPID)", ", nor an EC2 instance's id");
  }

  /** A TCB status as this policy spells it. */
  public static String tcbStatus(String text) {
    return STATUSES.stream()
        .filter(text.strip()::equalsIgnoreCase)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'%s' is not a TCB status that can be accepted; use one of %s"
                        .formatted(text, String.join(", ", STATUSES))));
  }

  /** An advisory as this policy spells it. */
  public static String advisory(String text) {
    String id = text.strip().toUpperCase(Locale.ROOT);
    if (!id.matches("INTEL-[A-Z]+-[0-9]+")) {
      throw new IllegalArgumentException(
          "'" + text + "' is not an advisory id; one looks like INTEL-SA-00615");
    }
    return id;
  }

  static String hex(String text, int digits, String what) {
    return hex(text, digits, what, "");
  }

  private static String digits(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[\\s:]", "").replaceFirst("^0x", "");
  }

  private static String hex(String text, int digits, String what, String otherwise) {
    String value = digits(text);
    if (!value.matches("[0-9a-f]{" + digits + "}")) {
      throw new IllegalArgumentException(
          "'%s' is not a %s, which has %d hex digits%s".formatted(text, what, digits, otherwise));
    }
    return value;
  }

  private static Set<String> normalise(Set<String> values, UnaryOperator<String> spelling) {
    TreeSet<String> sorted =
        values.stream().map(spelling).collect(Collectors.toCollection(TreeSet::new));
    return Collections.unmodifiableSet(sorted);
  }
}

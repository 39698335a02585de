package org.securekeeper.admin.cli;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.UnavailableException;
import org.securekeeper.evidence.TrustPolicy;
import picocli.CommandLine.Option;

/** What {@code trust add} and {@code trust remove} can name. */
final class TrustOptions {
  /** The enclave maps or checks these itself, so they never pass in the clear. */
  private static final Set<String> BUILT_IN_SCHEMES =
      Set.of("world", "auth", "digest", "ip", "x509");

  @Option(
      names = "--measurement",
      paramLabel = "HEX",
      split = ",",
      description = "An enclave's code.")
  private List<String> measurements = new ArrayList<>();

  @Option(
      names = "--this-build",
      paramLabel = "BACKEND",
      description = "The measurement of this release's enclave for sgx, sgx-sim or software.")
  private @Nullable String backend;

  @Option(names = "--platform", paramLabel = "PPID", split = ",", description = "An SGX machine.")
  private List<String> platforms = new ArrayList<>();

  @Option(
      names = "--tcb-status",
      paramLabel = "STATUS",
      split = ",",
      description = "Such as SWHardeningNeeded.")
  private List<String> tcbStatuses = new ArrayList<>();

  @Option(
      names = "--advisory",
      paramLabel = "ID",
      split = ",",
      description = "Such as INTEL-SA-00615.")
  private List<String> advisories = new ArrayList<>();

  @Option(
      names = "--auth-scheme",
      paramLabel = "SCHEME",
      split = ",",
      description = "Such as sasl. The host sees the whole exchange of such a scheme.")
  private List<String> schemes = new ArrayList<>();

  boolean isEmpty() {
    return backend == null
        && Stream.of(measurements, platforms, tcbStatuses, advisories, schemes)
            .allMatch(List::isEmpty);
  }

  /** Adds everything that the options name, or removes it. Returns a line for each. */
  List<String> applyTo(OwnerState state, boolean add) {
    Edit edit = new Edit(add, new ArrayList<>());
    TrustPolicy old = state.trust();
    try {
      List<String> enclaves = new ArrayList<>(measurements);
      if (backend != null) {
        enclaves.add(measure(Backend.fromLabel(backend), add && old.hardware()));
      }
      state.setTrust(
          old.withMeasurements(
                  edit.of("Measurement", old.measurements(), enclaves, TrustPolicy::measurement))
              .withPlatforms(edit.of("Platform", old.platforms(), platforms, TrustPolicy::platform))
              .withTcbStatuses(
                  edit.of("TCB status", old.tcbStatuses(), tcbStatuses, TrustPolicy::tcbStatus))
              .withAdvisories(
                  edit.of("Advisory", old.advisories(), advisories, TrustPolicy::advisory)));
      state.setAuthSchemes(
          edit.of("Auth scheme", state.authSchemes(), schemes, TrustOptions::scheme));
    } catch (IllegalArgumentException | UnavailableException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
    return edit.lines();
  }

  private static String measure(Backend backend, boolean hardwareOnly) {
    if (hardwareOnly && !backend.isolates()) {
      throw new CommandException(
          "This cluster's keys go to SGX hardware only, so %s can never pass. 'init --insecure-allow-software' makes a cluster for it."
              .formatted(backend));
    }
    return HexFormat.of().formatHex(backend.measurement());
  }

  private static String scheme(String given) {
    // ZooKeeper's own schemes are lower case, but a custom provider's need not be.
    String name = given.strip().equalsIgnoreCase("sasl") ? "sasl" : given.strip();
    if (BUILT_IN_SCHEMES.stream().anyMatch(name::equalsIgnoreCase)) {
      throw new CommandException("The scheme '" + name + "' always works, and needs no trust.");
    }
    if (!name.matches("[A-Za-z0-9._-]{1,64}")) {
      throw new CommandException(
          "'" + given + "' is not the name of an auth scheme, such as sasl.");
    }
    return name;
  }

  private record Edit(boolean add, List<String> lines) {
    Set<String> of(
        String kind, Set<String> old, List<String> given, UnaryOperator<String> spelling) {
      Set<String> edited = new TreeSet<>(old);
      for (String value : given.stream().map(spelling).distinct().toList()) {
        if (add) {
          edited.add(value);
        } else if (!edited.remove(value)) {
          // A typing mistake must not look as if trust had been withdrawn.
          throw new CommandException(
              "%s %s is not on the list, so nothing was changed. 'securekeeper trust show' prints it."
                  .formatted(kind, value));
        }
        lines.add(kind + " " + value + (add ? " is accepted." : " is no longer accepted."));
      }
      return edited;
    }
  }
}

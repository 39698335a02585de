package org.securekeeper.admin.cli;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Trust;
import org.securekeeper.base.UnavailableException;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What {@code trust add} and {@code trust remove} can name. */
final class TrustOptions {
  @Option(
      names = "--measurement",
      paramLabel = "HEX",
      split = ",",
      description = "An enclave's code.")
  private List<String> measurements = new ArrayList<>();

  @Option(
      names = "--this-build",
      paramLabel = "BACKEND",
      description =
          "The measurement of this release's enclave for sgx, sgx-sim, nitro-sim or software.")
  private @Nullable String backend;

  @Option(
      names = "--platform",
      paramLabel = "ID",
      split = ",",
      description = "An SGX machine's PPID, or an EC2 instance's id.")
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

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  /** With {@code hardwareOnly}, a build that could never pass is refused. */
  Trust.Entries entries(boolean hardwareOnly) {
    List<String> enclaves = new ArrayList<>(measurements);
    if (backend != null) {
      enclaves.add(measure(backend, hardwareOnly));
    }
    if (Stream.of(enclaves, platforms, tcbStatuses, advisories, schemes).allMatch(List::isEmpty)) {
      throw new ParameterException(
          command.commandLine(), "Name something to " + command.name() + ".");
    }
    return new Trust.Entries(enclaves, platforms, tcbStatuses, advisories, schemes);
  }

  static String measure(String label, boolean hardwareOnly) {
    try {
      Backend backend = Backend.fromLabel(label);
      if (backend == Backend.NITRO) {
        throw new CommandException(
            "A Nitro image's measurement depends on its kernel. Name the one that 'securekeeper image' printed.");
      }
      if (hardwareOnly && !backend.isolates()) {
        throw new CommandException(
            "This cluster's keys go to hardware only, so %s can never pass. 'init --insecure-allow-software' makes a cluster for it."
                .formatted(backend));
      }
      return HexFormat.of().formatHex(backend.measurement());
    } catch (IllegalArgumentException | UnavailableException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
  }
}

package org.securekeeper.admin.cli;

import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.dev.StopSignal;
import org.securekeeper.admin.doctor.Doctor;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = {
      "Check whether this host can run enclaves, and say how to get what is missing.",
      "Exits with 0 if the backend can run here, and with 1 if not."
    })
final class DoctorCommand extends Action {
  @Mixin JsonOption json;

  @Mixin BackendOption option;

  @Option(
      names = "--full",
      description =
          "Also verify a quote, seal and unseal keys, and serve a client from a temporary replica."
              + " The output is fit for a bug report.")
  boolean full;

  @Option(
      names = "--collateral",
      paramLabel = "DIR|URL",
      description =
          "Intel's collateral, for --full. Default: the quote provider's caching service.")
  @Nullable String collateral;

  @Option(
      names = "--platform-id",
      description = "Print only this machine's id, for 'trust add --platform'.")
  boolean platformId;

  @Override
  void run() throws Exception {
    Backend backend = option.orSgx();
    if (collateral != null && !(full && backend == Backend.SGX)) {
      throw usage("--collateral goes with --full, on the sgx backend.");
    }
    if (platformId && (full || !backend.isolates())) {
      throw usage("--platform-id goes alone: only the sgx and nitro backends have a platform.");
    }
    if (platformId) {
      say(Doctor.platformId(backend));
    } else if (full) {
      say(String.join(" ", spec.root().version()));
      StopSignal.interrupts(
          () -> failed = !new Doctor(backend, this::say).tryEverything(collateral));
    } else {
      failed = !new Doctor(backend, this::say).check();
    }
  }
}

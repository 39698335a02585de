package org.securekeeper.admin.cli;

import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Finding;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description = {
      "Check whether this host can run enclaves, and say how to get what is missing.",
      "Exits with 0 if the backend can run here, and with 1 if not."
    })
final class DoctorCommand extends Action {
  @Mixin BackendOption option;

  @Override
  void run() {
    Backend backend = option.orSgx();
    boolean runs = true;
    for (Finding finding : backend.diagnose()) {
      runs &= finding.problem().isEmpty();
      say(
          finding
              .problem()
              .map(problem -> "MISSING  " + finding.subject() + ": " + problem)
              .orElse("ok       " + finding.subject()));
    }
    say("");
    say("The " + backend + " backend " + (runs ? "can" : "cannot") + " run here.");
    if (!backend.isolates()) {
      say("It gives no isolation from the host: use it for development only.");
    } else if (!runs) {
      say("For development without isolation, try --backend sgx-sim or --backend software.");
    }
    failed = !runs;
  }
}

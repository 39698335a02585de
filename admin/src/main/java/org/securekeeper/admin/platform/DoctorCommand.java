package org.securekeeper.admin.platform;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Finding;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "doctor",
    description = {
      "Check whether this host can run enclaves, and say how to get what is missing.",
      "Exits with 0 if the backend can run here, and with 1 if not."
    })
final class DoctorCommand implements Callable<Integer> {
  @Spec CommandSpec spec;
  @Mixin BackendOption option;

  @Override
  public Integer call() {
    PrintWriter out = spec.commandLine().getOut();
    Backend backend = option.backend();
    boolean runs = true;
    for (Finding finding : backend.diagnose()) {
      runs &= finding.problem().isEmpty();
      out.println(
          finding
              .problem()
              .map(problem -> "MISSING  " + finding.subject() + ": " + problem)
              .orElse("ok       " + finding.subject()));
    }
    out.println();
    out.println("The " + backend + " backend " + (runs ? "can" : "cannot") + " run here.");
    if (!backend.isolates()) {
      out.println("It gives no isolation from the host: use it for development only.");
    } else if (!runs) {
      out.println(
          "For development without isolation, try --backend sgx-sim or --backend software.");
    }
    out.flush();
    return runs ? 0 : 1;
  }
}

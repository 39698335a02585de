package org.securekeeper.admin.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.dev.LocalMachine;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Finding;
import org.securekeeper.enclave.HostLimits;

/** Examines this host for one backend, and gives its findings line by line. */
public final class Doctor {
  private static final List<String> CPU_FACTS = List.of("model name", "microcode");

  private final Backend backend;
  private final Report report;

  public Doctor(Backend backend, Consumer<String> out) {
    this.backend = backend;
    this.report = new Report(out);
  }

  /** The id by which an owner trusts this machine. */
  public static String platformId(Backend backend) {
    return LocalMachine.id(backend);
  }

  /** Checks what the backend needs, and names the machine. Returns whether the backend can run. */
  public boolean check() {
    checkNeeds();
    if (report.passed() && backend.isolates()) {
      try {
        report.ok("platform id: " + platformId(backend));
        if (backend == Backend.SGX) {
          report.ok("platform family (FMSPC): " + LocalMachine.quote().platform().fmspc());
        }
      } catch (ExplainedException e) {
        report.missing("platform id", String.valueOf(e.getMessage()));
      }
    }
    return conclude();
  }

  /**
   * Also goes through all that a replica does. The lines are fit for a public bug report: they lack
   * the platform id, which is no secret but names one CPU for good.
   *
   * @param collateral a folder or a service, or null for the quote provider's own service
   */
  public boolean tryEverything(@Nullable String collateral)
      throws IOException, InterruptedException {
    describeHost();
    checkNeeds();
    try (Trial trial = new Trial(backend, collateral, report)) {
      trial.run();
    }
    boolean passed = conclude();
    report.say("This report holds no key and no platform id, so it can go into a bug report.");
    return passed;
  }

  private void describeHost() throws IOException {
    report.say(
        "%s %s on %s, Java %s"
            .formatted(
                System.getProperty("os.name"),
                System.getProperty("os.version"),
                System.getProperty("os.arch"),
                Runtime.version()));
    try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
      lines
          .takeWhile(line -> !line.isEmpty())
          .filter(line -> CPU_FACTS.stream().anyMatch(line::startsWith))
          .forEach(line -> report.say("CPU " + line.replaceAll("\\s*:", ":")));
    }
    report.say("");
  }

  private void checkNeeds() {
    for (Finding finding : backend.diagnose()) {
      finding
          .problem()
          .ifPresentOrElse(
              problem -> report.missing(finding.subject(), problem),
              () -> report.ok(finding.subject()));
    }
    if (backend == Backend.SGX) {
      HostLimits.Room room = HostLimits.local().room(1);
      String found =
          "the limit of %s leaves room for %d enclaves with one client each. For more, raise it with %s."
              .formatted(room.limit(), room.enclaves(), room.setting());
      if (room.enclaves() > 0) {
        report.ok("limits: " + found);
      } else {
        report.missing("limits", found);
      }
    }
  }

  private boolean conclude() {
    report.say("");
    report.say(
        "The " + backend + " backend " + (report.passed() ? "can" : "cannot") + " run here.");
    if (!backend.isolates()) {
      report.say("It gives no isolation from the host: use it for development only.");
    } else if (!report.passed()) {
      report.say("For development without isolation, try --backend sgx-sim or --backend software.");
    }
    return report.passed();
  }
}

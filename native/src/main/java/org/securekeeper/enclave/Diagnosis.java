package org.securekeeper.enclave;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.UnavailableException;

/** Runs the checks that starting an enclave runs, but all of them. */
final class Diagnosis {
  private final List<Finding> findings = new ArrayList<>();

  private Diagnosis() {}

  static List<Finding> of(Backend backend) {
    Diagnosis diagnosis = new Diagnosis();
    diagnosis.run(backend);
    return List.copyOf(diagnosis.findings);
  }

  private void run(Backend backend) {
    SgxHost host = SgxHost.local();
    check("native library", Bridge::load);
    if (backend.hasGuest() && check("guest image", backend::measurement)) {
      backend.launcher().needs(this::check);
    }
    if (backend == Backend.SGX || backend == Backend.SGX_SIM) {
      check("enclave image", backend::measurement);
      check("CPU instructions", host::requireInstructions);
    }
    if (backend == Backend.SGX_SIM) {
      check("SDK simulator", host::loadSimulator);
    }
    if (backend == Backend.SGX) {
      check("SGX in the CPU", host::requireSgx);
      check("driver", host::requireDriver);
      check("executable /dev", host::requireExecutableDevice);
      check("provisioning device", host::requireProvisioning);
      check("SGX runtime", host::loadRuntime);
      // Another provider, or Intel's aesmd service, makes quotes without that provider's file.
      if (!check("quote library", Quotes::target)) {
        check("quote provider", host::requireQuoteProvider);
      }
    }
    if (findings.stream().allMatch(finding -> finding.problem().isEmpty())) {
      check("trial enclave", () -> attestOnce(backend));
    }
  }

  private static void attestOnce(Backend backend) {
    try (Enclave enclave = Enclave.create(backend)) {
      enclave.attest(new byte[32], new byte[32]);
    }
  }

  private boolean check(String subject, Runnable check) {
    try {
      check.run();
      findings.add(new Finding(subject, Optional.empty()));
      return true;
    } catch (UnavailableException | EnclaveException e) {
      findings.add(new Finding(subject, Optional.of(String.valueOf(e.getMessage()))));
      return false;
    }
  }
}

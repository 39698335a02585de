package org.securekeeper.admin.platform;

import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Option;

/** The backend that a command asks about. */
final class BackendOption {
  @Option(
      names = "--backend",
      paramLabel = "B",
      description = "software, sgx-sim or sgx (default: sgx).")
  @Nullable String label;

  Backend backend() {
    try {
      return label == null ? Backend.SGX : Backend.fromLabel(label);
    } catch (IllegalArgumentException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
  }
}

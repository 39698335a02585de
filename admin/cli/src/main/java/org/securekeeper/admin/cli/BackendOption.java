package org.securekeeper.admin.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code --backend}, and what a user must be told about the choice. */
final class BackendOption {
  @Option(
      names = "--backend",
      paramLabel = "B",
      description =
          "software, sgx-sim or sgx. Only sgx isolates the keys. Default: software for a local cluster,"
              + " otherwise sgx.")
  private @Nullable String label;

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  Optional<Backend> chosen() {
    try {
      return Optional.ofNullable(label).map(Backend::fromLabel);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command.commandLine(), e.getMessage());
    }
  }

  /** For the commands that ask about a backend: an unknown one is their "no", not a usage error. */
  Backend orSgx() {
    try {
      return chosen().orElse(Backend.SGX);
    } catch (ParameterException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
  }

  static String describe(Backend backend) {
    if (backend.isolates()) {
      return "Backend: sgx. Keys and plaintext stay inside hardware enclaves.";
    }
    return """
        Backend: %s, which gives NO isolation. Data files, logs and the Java heap hold only
        ciphertext, but whoever can read a replica's sealed file or its process memory has the keys.
        Hiding them from the host takes the sgx backend; 'securekeeper doctor' checks for it."""
        .formatted(backend.label());
  }
}

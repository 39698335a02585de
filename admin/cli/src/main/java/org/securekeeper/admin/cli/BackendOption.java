package org.securekeeper.admin.cli;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.GuestSetup;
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
          "software, sgx-sim, sgx, nitro-sim or nitro. Only sgx and nitro isolate the keys."
              + " Default: software for a local cluster, otherwise sgx.")
  private @Nullable String label;

  @Option(names = "--image", paramLabel = "FILE", description = "For nitro: what 'image' wrote.")
  private @Nullable Path image;

  @Option(
      names = "--guest-socket",
      paramLabel = "PATH",
      description = "For nitro: a Unix socket that leads to a guest which runs already.")
  private @Nullable Path socket;

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  Optional<Backend> chosen() {
    Optional<Backend> chosen;
    try {
      chosen = Optional.ofNullable(label).map(Backend::fromLabel);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command.commandLine(), e.getMessage());
    }
    if (chosen.equals(Optional.of(Backend.NITRO))) {
      Backend.NITRO.use(GuestSetup.USUAL.of(image, socket));
    } else if (image != null || socket != null) {
      throw new ParameterException(
          command.commandLine(), "--image and --guest-socket go with --backend nitro.");
    }
    return chosen;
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
      return "Backend: " + backend + ". Keys and plaintext stay inside hardware enclaves.";
    }
    return """
        Backend: %s, which gives NO isolation. Data files, logs and the Java heap hold only
        ciphertext, but whoever can read a replica's sealed file or its process memory has the keys.
        Hiding them from the host takes sgx or nitro; 'securekeeper doctor' checks for them."""
        .formatted(backend.label());
  }
}

package org.securekeeper.admin.dev;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** {@code --backend}, and what a user must be told about the choice. */
final class BackendOption {
  @Option(
      names = "--backend",
      paramLabel = "B",
      converter = ByLabel.class,
      description = "software (the default), sgx-sim or sgx. Only sgx isolates the keys.")
  private @Nullable Backend backend;

  Optional<Backend> chosen() {
    return Optional.ofNullable(backend);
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

  static final class ByLabel implements ITypeConverter<Backend> {
    @Override
    public Backend convert(String label) {
      try {
        return Backend.fromLabel(label);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }
}

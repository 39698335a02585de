package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.UnavailableException;
import org.securekeeper.enclave.EnclaveImage;
import org.securekeeper.enclave.NitroImage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "measure",
    description = "Print the measurement of an enclave, as an owner's trust policy names it.")
final class MeasureCommand extends Action {
  @Mixin JsonOption json;

  @Mixin BackendOption option;

  @Parameters(
      arity = "0..1",
      paramLabel = "IMAGE",
      description =
          "A signed SGX image, or a Nitro image (default: this build's, for the backend).")
  @Nullable Path image;

  @Override
  void run() {
    if (image != null && option.chosen().isPresent()) {
      throw new CommandException("Give an image or --backend, not both.");
    }
    say(HexFormat.of().formatHex(image == null ? ofBuild() : ofFile(image)));
  }

  private byte[] ofBuild() {
    try {
      return option.orSgx().measurement();
    } catch (UnavailableException e) {
      throw new CommandException(
          e.getMessage() + " To measure another backend, name it with --backend.", e);
    }
  }

  private static byte[] ofFile(Path file) {
    try {
      return NitroImage.isOne(file)
          ? NitroImage.read(file).measurement()
          : EnclaveImage.read(file).measurement();
    } catch (NoSuchFileException e) {
      throw new CommandException("There is no file " + file + ".", e);
    } catch (IOException e) {
      throw new CommandException("Cannot read " + file + " (" + e + ").", e);
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          "Cannot measure %s: %s. Give an image such as native/target/release/enclave-sgx.signed.so."
              .formatted(file, e.getMessage()),
          e);
    }
  }
}

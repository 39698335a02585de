package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.securekeeper.base.SafeText;
import org.securekeeper.base.UnavailableException;

/** The parent instance: its driver, and AWS's {@code nitro-cli}, which starts and ends enclaves. */
final class NitroHost {
  private static final int COMMAND_SECONDS = 200;

  private final Path device;
  private final String command;

  NitroHost(Path device, String command) {
    this.device = device;
    this.command = command;
  }

  static NitroHost local() {
    return new NitroHost(Path.of("/dev/nitro_enclaves"), "nitro-cli");
  }

  void requireDriver() {
    if (!Files.exists(device)) {
      throw new UnavailableException(
          "There is no %s. Use an EC2 instance that was launched with --enclave-options Enabled=true."
              .formatted(device));
    }
    if (!Files.isWritable(device)) {
      throw new UnavailableException(
          "This user cannot use %s. Add it to the group ne.".formatted(device));
    }
  }

  void requireCommand() {
    require("Install the package aws-nitro-enclaves-cli again.", "--version");
  }

  void run(String name, int cid, Path image, int cpus, int memoryMiB) {
    require(
        "/etc/nitro_enclaves/allocator.yaml must set %d CPUs and %d MiB aside for this guest, and nitro-enclaves-allocator.service must run."
            .formatted(cpus, memoryMiB),
        "run-enclave",
        "--enclave-name=" + name,
        "--enclave-cid=" + cid,
        "--eif-path=" + image,
        "--cpu-count=" + cpus,
        "--memory=" + memoryMiB);
  }

  /** It fails if there is no such enclave, which is as good. */
  void terminate(String name) {
    if (Files.exists(device)) {
      call("terminate-enclave", "--enclave-name=" + name);
    }
  }

  private record Outcome(int status, String output) {}

  private void require(String fix, String... arguments) {
    Outcome outcome = call(arguments);
    if (outcome.status != 0) {
      throw new UnavailableException(
          "nitro-cli %s failed (%s). %s"
              .formatted(arguments[0], SafeText.escape(outcome.output.strip()), fix));
    }
  }

  private Outcome call(String... arguments) {
    List<String> words = Stream.concat(Stream.of(command), Stream.of(arguments)).toList();
    try {
      // Not a pipe, which the process that holds the enclave could keep open.
      Path output = Files.createTempFile("securekeeper-nitro-cli-", "");
      Process process = null;
      try {
        process =
            new ProcessBuilder(words)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        int status = process.waitFor(COMMAND_SECONDS, TimeUnit.SECONDS) ? process.exitValue() : -1;
        return new Outcome(status, new String(Files.readAllBytes(output), UTF_8));
      } finally {
        if (process != null) {
          process.destroyForcibly();
        }
        Files.delete(output);
      }
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot run nitro-cli (%s). Install the package aws-nitro-enclaves-cli."
              .formatted(e.getMessage()),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UnavailableException("The wait for nitro-cli was interrupted.", e);
    }
  }
}

package org.securekeeper.enclave;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;

/** A program that has run in this module's folder, with all that it printed. */
record Run(int exit, String output) {
  static Run of(Object... command) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(Stream.of(command).map(String::valueOf).toList())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    return new Run(process.waitFor(), output);
  }

  static void ok(Object... command) throws IOException, InterruptedException {
    Run run = of(command);
    if (run.exit != 0) {
      throw new AssertionError(command[0] + " failed: " + run.output);
    }
  }
}

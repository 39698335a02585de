package org.securekeeper.foreign;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** What the machine needs to build or run other people's clients. */
final class Toolchain {
  static final Path SOURCES = TestClusters.checkout().resolve("tests/src/test");

  private Toolchain() {}

  /** Skips the test if the probe fails. In CI, where nothing may be missing, it fails the test. */
  static void require(String what, Object... probe) throws InterruptedException {
    try {
      if (Child.run(probe).exit() == 0) {
        return;
      }
    } catch (IOException notInstalled) {
      // The same as a probe that fails.
    }
    String reason = "This test needs " + what;
    if ("true".equals(System.getenv("CI"))) {
      throw new AssertionError(reason);
    }
    abort(reason);
  }

  /** A folder for one client's build, which later runs reuse. */
  static Path target(String name) throws IOException {
    return Files.createDirectories(TestClusters.checkout().resolve("tests/target/clients/" + name));
  }
}

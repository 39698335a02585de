package org.securekeeper.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** Operations on versioned registers, and the linearizability checker that judges them. */
final class History {
  enum Result {
    WRITTEN,
    BAD_VERSION,
    UNKNOWN,
    FOUND
  }

  /** Counted on the register having {@code version} and {@code value}. Times are nanoseconds. */
  record Operation(
      int register, long start, long end, Result result, int version, long value, long newValue) {
    String line() {
      return Stream.of(register, start, end, result, version, value, newValue)
          .map(String::valueOf)
          .collect(Collectors.joining(" "));
    }
  }

  private static Path checker;

  private History() {}

  /** Exits with 0 if the operations are linearizable. They stay in {@code dir}, as a file. */
  static Outcome check(Collection<Operation> operations, Path dir)
      throws IOException, InterruptedException {
    Path file =
        Files.write(dir.resolve("history"), operations.stream().map(Operation::line).toList());
    return Child.run(checker(), file);
  }

  private static synchronized Path checker() throws IOException, InterruptedException {
    if (checker == null) {
      Path tests = TestClusters.checkout().resolve("tests");
      Path manifest = tests.resolve("src/test/rust/history-checker/Cargo.toml");
      Path target = tests.resolve("target/history-checker");
      Child.run("cargo", "build", "--locked", "--manifest-path", manifest, "--target-dir", target)
          .succeeded();
      checker = target.resolve("debug/history-checker");
    }
    return checker;
  }
}

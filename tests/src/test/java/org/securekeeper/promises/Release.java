package org.securekeeper.promises;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** An unpacked distribution: that of the last release, or that of this build. */
record Release(Path home) {
  static Release last() {
    String home = System.getProperty("securekeeper.test.released", "");
    assumeTrue(!home.isEmpty(), "add -Dsecurekeeper.test.released=$(.ci/released)");
    return new Release(Path.of(home));
  }

  static Release current() {
    return new Release(TestClusters.distribution());
  }

  /** Its jars whose names start with the prefix. */
  List<Path> jars(String prefix) throws IOException {
    try (Stream<Path> files = Files.list(home.resolve("lib"))) {
      return files
          .filter(file -> file.getFileName().toString().matches(prefix + ".*\\.jar"))
          .sorted()
          .toList();
    }
  }

  String classPath() {
    return home.resolve("lib") + File.separator + "*";
  }

  /** Compiles a program of the folder {@code released} against this release, into a new folder. */
  Path compile(String program) throws IOException, InterruptedException {
    Path classes = TestClusters.newFolder(program);
    Path source = TestClusters.checkout().resolve("tests/src/test/resources/released");
    Child.run(
            tool("javac"),
            "-J-XX:TieredStopAtLevel=1",
            "-cp",
            classPath(),
            "-d",
            classes,
            source.resolve(program + ".java"))
        .succeeded();
    return classes;
  }

  /** Runs a compiled program on this release's jars, and returns its output. */
  String run(Path classes, String program) throws IOException, InterruptedException {
    String path = classes + File.pathSeparator + classPath();
    return Child.run(tool("java"), "-XX:TieredStopAtLevel=1", "-cp", path, program, classes)
        .succeeded()
        .out();
  }

  private static Path tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name);
  }
}

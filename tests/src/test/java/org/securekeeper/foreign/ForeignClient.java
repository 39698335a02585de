package org.securekeeper.foreign;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.securekeeper.foreign.Toolchain.SOURCES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.cluster.Child;

/**
 * Small programs on client libraries that we did not write. Each takes HOSTS and ROOT, and for TLS
 * a client folder, and fails at the first wrong answer. It writes and reads back values of 0 to
 * 5,000 bytes, makes the ephemeral {@code ROOT/alive} in a multi, lists ROOT, watches {@code
 * ROOT/signal} and prints "watching". After the event it checks that its session still owns the
 * ephemeral.
 */
enum ForeignClient {
  GO {
    @Override
    List<Object> build() throws IOException, InterruptedException {
      Toolchain.require("Go 1.19 or later (Debian: golang-go)", "go", "version");
      Path program = Toolchain.target("go").resolve("client");
      ProcessBuilder build =
          new ProcessBuilder("go", "build", "-buildvcs=false", "-o", program.toString());
      build.environment().put("CGO_ENABLED", "0");
      Child.run(build.directory(SOURCES.resolve("go").toFile())).succeeded();
      return List.of(program);
    }
  },
  C {
    @Override
    List<Object> build() throws IOException, InterruptedException {
      Toolchain.require(
          "ZooKeeper's C client (Debian: libzookeeper-mt-dev)",
          "cc",
          "-E",
          "-include",
          "zookeeper/zookeeper.h",
          "-x",
          "c",
          "/dev/null");
      Path program = Toolchain.target("c").resolve("client");
      Path source = SOURCES.resolve("c/client/client.c");
      Child.run("cc", "-Wall", "-Wextra", "-Werror", "-o", program, source, "-lzookeeper_mt")
          .succeeded();
      return List.of(program);
    }
  },
  NODE {
    @Override
    List<Object> build() throws IOException, InterruptedException {
      Toolchain.require("Node.js and npm (Debian: npm)", "npm", "--version");
      Path dir = Toolchain.target("node");
      for (String file : List.of("package.json", "package-lock.json", "client.js")) {
        Files.copy(SOURCES.resolve("node").resolve(file), dir.resolve(file), REPLACE_EXISTING);
      }
      ProcessBuilder install =
          new ProcessBuilder(
              "npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier".split(" "));
      Child.run(install.directory(dir.toFile())).succeeded();
      return List.of("node", dir.resolve("client.js"));
    }
  },
  RUST {
    @Override
    List<Object> build() throws IOException, InterruptedException {
      Path target = Toolchain.target("rust");
      ProcessBuilder build = new ProcessBuilder("cargo", "build", "--locked", "--features", "tls");
      build.environment().put("CARGO_TARGET_DIR", target.toString());
      try (Child cargo = Child.start(build.directory(SOURCES.resolve("rust/client").toFile()))) {
        cargo.await(Duration.ofMinutes(20)).succeeded();
      }
      return List.of(target.resolve("debug/client"));
    }
  };

  @SuppressWarnings("ImmutableEnumChecker") // Built once in a JVM.
  private List<Object> program;

  /** Returns the words that start the program. */
  abstract List<Object> build() throws IOException, InterruptedException;

  synchronized Child start(Object... args) throws IOException, InterruptedException {
    if (program == null) {
      program = build();
    }
    List<String> words = new ArrayList<>();
    Stream.concat(program.stream(), Stream.of(args)).map(String::valueOf).forEach(words::add);
    return Child.start(new ProcessBuilder(words));
  }
}

package org.securekeeper.basics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** {@code bin/securekeeper} in a small checkout, on a PATH where Java and Maven are stand-ins. */
class LauncherTest {
  private static final String SYSTEM_TOOLS =
      "cat dirname find flock grep head locale ls mkdir readlink rm sed sleep tail tee touch";
  private static final String MAVEN =
      """
      echo build >> builds
      echo '[INFO] Building SecureKeeper command 0.1.0                    [5/7]'
      echo '   Compiling rustls v0.23.1'
      read -r _ && exit 9
      while [ -e slow ]; do sleep 0.05; done
      rm -rf deploy/target/securekeeper && mkdir -p deploy/target/securekeeper/lib
      (cd deploy/target/securekeeper/lib && touch all.jars server.jars command.jars a.jar)
      if [ -e broken ]; then echo '[ERROR] Main.java: not a statement'; exit 1; fi
      """;

  private final Path home = TestClusters.newFolder("launcher");
  private final Path root = home.resolve("my checkout's *");
  private final Path tools = home.resolve("tools");
  private final Path source = root.resolve("admin/cli/src/main/Main.java");

  @BeforeEach
  void layOut() throws Exception {
    Files.createDirectories(root.resolve("bin"));
    Files.createDirectories(source.getParent());
    Files.createDirectories(tools);
    Files.createFile(root.resolve("pom.xml"));
    Files.createFile(source);
    Path launcher = root.resolve("bin/securekeeper");
    Files.copy(
        TestClusters.checkout().resolve("bin/securekeeper"),
        launcher,
        StandardCopyOption.COPY_ATTRIBUTES);
    Files.createSymbolicLink(home.resolve("link"), home.relativize(launcher));
    Child.run(
            "sh",
            "-c",
            "for t in " + SYSTEM_TOOLS + "; do ln -s \"$(command -v $t)\" \"$0\"; done",
            tools)
        .succeeded();
    tool("java", "printf '%s\\n' \"$@\" \"charmap $(locale charmap)\"");
    tool("mvn", MAVEN);
    for (String name : List.of("javac", "cargo", "cc")) {
      tool(name, "");
    }
  }

  @Test
  void buildsOnceWithProgressAndLeavesOutputAndInputToTheCommand() throws Exception {
    try (Child first = Child.start(launcher("dev", "--dir", "a b", "*", ""))) {
      // Maven's stand-in fails if it can read this.
      first.process().getOutputStream().write("ls /\n".getBytes(UTF_8));
      first.process().getOutputStream().flush();
      Outcome outcome = first.await(Duration.ofMinutes(1)).succeeded();
      assertThat(outcome.err()).contains("[5/7] SecureKeeper command", "rustls v0.23.1");
      assertThat(outcome.out().lines().filter(line -> !line.startsWith("-XX:")))
          .containsExactly(
              "-cp",
              root.toRealPath() + "/deploy/target/securekeeper/lib/a.jar",
              "org.securekeeper.admin.Main",
              "dev",
              "--dir",
              "a b",
              "*",
              "",
              "charmap UTF-8");
    }
    assertThat(Child.run(launcher()).succeeded().err()).isEmpty();
    assertThat(builds()).isEqualTo(1);
  }

  @Test
  void buildsAgainAfterAnEditOrADeletion() throws Exception {
    Child.run(launcher()).succeeded();
    age();
    Files.writeString(source, "edited");
    Child.run(launcher()).succeeded();
    assertThat(builds()).isEqualTo(2);
    age();
    Files.delete(source);
    Child.run(launcher()).succeeded();
    assertThat(builds()).isEqualTo(3);
  }

  @Test
  void aFailedBuildIsShownAndNeverUsed() throws Exception {
    Files.createFile(root.resolve("broken"));
    for (int attempt = 0; attempt < 2; attempt++) {
      Outcome outcome = Child.run(launcher()).failed();
      assertThat(outcome.out()).isEmpty();
      assertThat(outcome.err()).contains("not a statement", "The build failed", "build.log");
    }
  }

  @Test
  void twoAtOnceShareOneBuild() throws Exception {
    Path slow = Files.createFile(root.resolve("slow"));
    try (Child first = Child.start(launcher())) {
      first.awaitOutput("rustls");
      try (Child second = Child.start(launcher())) {
        second.awaitOutput("Waiting for another");
        Files.delete(slow);
        first.finish("").succeeded();
        assertThat(second.finish("").succeeded().out()).contains("org.securekeeper.admin.Main");
      }
    }
    assertThat(builds()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({
    "java, Install a JDK",
    "javac, Install a JDK",
    "mvn, Maven is missing",
    "cargo, Rust is missing",
    "cc, C compiler is missing"
  })
  void aMissingToolGetsOneLine(String tool, String advice) throws Exception {
    Files.delete(tools.resolve(tool));
    assertThat(Child.run(launcher()).failed().err()).contains(advice).hasLineCount(1);
  }

  @Test
  void anOldJavaGetsOneLine() throws Exception {
    Files.writeString(home.resolve("release"), "JAVA_VERSION=\"11.0.2\"\n");
    assertThat(Child.run(launcher()).failed().err()).contains("too old", "17").hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource({
    "server zoo.cfg, added.jar securekeeper-zk-plugin-1.jar zk.jar, ServerMain zoo.cfg",
    "server --help, added.jar cli.jar securekeeper-zk-plugin-1.jar zk.jar, Main server --help",
    "status, added.jar cli.jar securekeeper-zk-plugin-1.jar zk.jar, Main status",
    "bench --quick, *, Main bench --quick",
    "--help, *, Main --help"
  })
  void aDistributionNeedsJavaAloneAndGivesEachProgramItsOwnJars(
      String words, String jars, String program) throws Exception {
    Files.delete(root.resolve("pom.xml"));
    for (String name : List.of("javac", "mvn", "cargo", "cc")) {
      Files.delete(tools.resolve(name));
    }
    Path lib = Files.createDirectory(root.resolve("lib")).toRealPath();
    for (String name : List.of("added", "cli", "securekeeper-zk-plugin-1", "ycsb", "zk")) {
      Files.createFile(lib.resolve(name + ".jar"));
    }
    String command = "./zk.jar:./securekeeper-zk-plugin-1.jar:./cli.jar";
    Files.writeString(lib.resolve("server.jars"), "./zk.jar");
    Files.writeString(lib.resolve("command.jars"), command);
    Files.writeString(lib.resolve("all.jars"), command + ":./ycsb.jar");

    String out = Child.run(launcher(words.split(" ", -1))).succeeded().out();

    assertThat(out.replace(lib + "/", "").replaceAll("[:\\n]", " "))
        .contains("-cp " + jars + " org.securekeeper.admin." + program + " charmap");
  }

  private ProcessBuilder launcher(String... args) {
    ProcessBuilder command = new ProcessBuilder(home.resolve("link").toString());
    command.command().addAll(List.of(args));
    command.environment().clear();
    command.environment().put("PATH", tools.toString());
    command.environment().put("HOME", home.toString());
    return command;
  }

  private void tool(String name, String script) throws IOException {
    Path file = Files.writeString(tools.resolve(name), "#!/bin/sh\n" + script + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  /** Makes all files equally old, so that the test does not depend on the clock's grain. */
  private void age() throws IOException {
    FileTime past = FileTime.from(Instant.now().minusSeconds(60));
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path path : tree.toList()) {
        Files.setLastModifiedTime(path, past);
      }
    }
  }

  private int builds() throws IOException {
    return Files.readAllLines(root.resolve("builds")).size();
  }
}

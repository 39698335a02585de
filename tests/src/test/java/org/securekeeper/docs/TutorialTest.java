package org.securekeeper.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Node;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/**
 * Follows docs/tutorial.md as a reader would. It runs each {@code sh} block, saves each {@code
 * java} block, and expects the lines of each {@code text} block from the commands before it.
 */
class TutorialTest {
  private final Path clone = TestClusters.newFolder("tutorial");

  private @Nullable Child cluster;
  private String printed = "";
  private int outputsChecked;

  @Test
  void itsCommandsPrintWhatItShows() throws Exception {
    assumeTrue(
        System.getProperty("java.class.path").matches(".*securekeeper-deploy-[^:/]+\\.jar.*"),
        "`mvn test` stops before the distribution is made: run `mvn verify`");
    // The distribution's launcher is the checkout's, but never starts a build inside this one.
    Path deploy = TestClusters.checkout().resolve("deploy");
    Files.createSymbolicLink(clone.resolve("bin"), deploy.resolve("target/securekeeper/bin"));
    Files.createSymbolicLink(clone.resolve("deploy"), deploy);

    for (Node block : Page.read(TestClusters.checkout().resolve("docs/tutorial.md")).blocks()) {
      if (block instanceof FencedCodeBlock code) {
        follow(code.getInfo(), code.getLiteral());
      } else if (cluster != null && Page.text(block).startsWith("Press Ctrl-C")) {
        cluster.terminate();
      }
    }

    assertThat(outputsChecked).isPositive();
    assertThat(clone.toFile().list()).as("after cleaning up").containsOnly("bin", "deploy");
  }

  @AfterEach
  void stopCluster() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
    // Or a tool that follows links would meet the build's folders twice.
    Files.deleteIfExists(clone.resolve("bin"));
    Files.deleteIfExists(clone.resolve("deploy"));
  }

  private void follow(String language, String code) throws Exception {
    switch (language) {
      case "sh" -> printed = run(code.strip());
      case "java" -> {
        String name = code.replaceFirst("(?s).*?public class (\\w+).*", "$1.java");
        Files.writeString(clone.resolve(name), code);
      }
      case "text" -> {
        assertThat(printed).containsPattern(linesInOrder(code));
        outputsChecked++;
      }
      default -> throw new AssertionError("No reader's step is known for a block of " + language);
    }
  }

  private String run(String commands) throws Exception {
    if (!commands.startsWith("bin/securekeeper dev ")) {
      return Child.run(shell(commands)).succeeded().out();
    }
    // As the page advises when the usual ports may be busy.
    Child dev = Child.start(shell("exec " + commands + " --port 0"));
    cluster = dev;
    dev.awaitOutput("Ctrl-C");
    return dev.out();
  }

  /** Both streams go to one, as they do in a terminal. */
  private ProcessBuilder shell(String commands) {
    ProcessBuilder shell = new ProcessBuilder("sh", "-ec", commands).directory(clone.toFile());
    Path java = Path.of(System.getProperty("java.home"), "bin");
    shell.environment().put("PATH", java + File.pathSeparator + System.getenv("PATH"));
    return shell.redirectErrorStream(true);
  }

  /** Whole lines, with any others between them. Three dots stand for any text in a line. */
  private static Pattern linesInOrder(String shown) {
    return Pattern.compile(
        shown
            .lines()
            .map(line -> Stream.of(line.split("\\.{3}", -1)).map(Pattern::quote))
            .map(pieces -> pieces.collect(joining(".*", "^", "$")))
            .collect(joining("(?s:.*)")),
        Pattern.MULTILINE);
  }
}

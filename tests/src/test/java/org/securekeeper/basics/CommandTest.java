package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** The first things that a user types. */
class CommandTest {
  @Test
  void bashCompletesACommand() throws Exception {
    String script = Cli.run("completion").succeeded().out();
    String typing =
        "COMP_WORDS=(securekeeper history ov) COMP_CWORD=2 COMP_LINE='securekeeper history ov'; _complete_securekeeper; echo \"${COMPREPLY[*]}\"";
    try (Child bash = Child.start(new ProcessBuilder("bash"))) {
      assertThat(bash.finish(script + typing).succeeded().out()).isEqualTo("overrule\n");
    }
  }

  @Test
  void demoShowsBothViewsAndCleansUp() {
    String out = Cli.run("demo", "--backend", TestClusters.backend()).succeeded().out();

    assertThat(out)
        .contains("client sees  /payments/invoice-0000000001", "\"plum-ferry-lantern-42\"");
    assertThat(out.lines().filter(line -> line.contains("host stores")))
        .hasSize(6)
        .allMatch(
            line -> line.matches("  host stores  ((/[\\w-]{44,})+|  01\\p{XDigit}+\\.\\.\\. .*)"));
    assertThat(out)
        .contains(
            "ledger off   the client reads \"plum-ferry-lantern-42\"",
            "ledger on    the client gets DATAINCONSISTENCY");
    assertThat(out).contains("NO isolation").doesNotContain("\\x0a");
    Path dir =
        Path.of(out.lines().findFirst().orElseThrow().replace("Starting three replicas in ", ""));
    assertThat(dir).isAbsolute().doesNotExist();
  }

  @Test
  void everyCommandHasHelpAndTheVersion() {
    List<String> commands =
        Cli.run("--help")
            .succeeded()
            .out()
            .lines()
            .filter(line -> line.matches("  [a-z].*"))
            .map(line -> line.strip().replaceFirst(" .*", ""))
            .toList();
    assertThat(commands).contains("demo", "dev", "shell", "init", "help");
    assertThat(Cli.run("--help").out())
        .containsSubsequence("Try it:", "  demo ", "Set up a cluster:", "  init ");
    for (String command : commands) {
      assertThat(Cli.run(command, "--help").succeeded().out())
          .contains("Usage: securekeeper " + command);
    }
    assertThat(Cli.run("client", "issue", "--version").succeeded().out())
        .containsPattern("^SecureKeeper .*ZooKeeper 3\\.9\\.\\d+\\R");
  }

  @Test
  void aMistypedCommandGetsASuggestion() {
    Outcome typo = Cli.run("shel").failed();
    assertThat(typo.exit()).isEqualTo(2);
    assertThat(typo.err()).contains("Did you mean: securekeeper shell", "securekeeper --help");
    assertThat(Cli.run("dev", "--backend", "tdx").failed().err())
        .contains("Choose software, sgx-sim, sgx, nitro-sim or nitro");
  }

  @Test
  void aFileErrorNamesTheFileAndTheReason() throws Exception {
    Path link = TestClusters.newFolder("link").resolve("dangling");
    Files.createSymbolicLink(link, Path.of("nowhere"));
    Outcome outcome = Cli.run("dev", "--dir", link, "--port", 0).failed();
    assertThat(outcome.exit()).isEqualTo(1);
    assertThat(outcome.err())
        .isEqualTo(
            "securekeeper: " + link + ": already exists. Check the path, and who may use it.\n");
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.List;
import org.securekeeper.admin.offline.StoredNames;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The commands that translate paths. */
final class NameCommands {
  private NameCommands() {}

  @Command(name = "conceal", description = "Print a path as the hosts store it.")
  static final class Conceal extends OwnerAction {
    @Parameters(paramLabel = "PATH", arity = "1..*", description = "It need not exist.")
    private List<String> paths = List.of();

    @Override
    void run() throws IOException {
      try (StoredNames names = new StoredNames(owner.open().read())) {
        paths.stream().map(names::conceal).toList().forEach(this::say);
      }
    }
  }

  @Command(
      name = "reveal",
      description = "Copy standard input, such as a log, with every stored path made readable.")
  static final class Reveal extends OwnerAction {
    @Override
    void run() throws IOException {
      try (StoredNames names = new StoredNames(owner.open().read())) {
        names.reveal(new InputStreamReader(System.in, Charset.defaultCharset()), out());
      }
    }
  }
}

package org.securekeeper.admin.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = {
      "Print a script that completes commands and options, for bash or zsh.",
      "To use it: source <(securekeeper completion)"
    })
final class CompletionCommand extends Action {
  @Override
  void run() {
    out().println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    out().flush();
  }
}

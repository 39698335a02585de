package org.securekeeper.admin.cli;

import java.io.IOException;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.PolicyFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Groups the commands on the access policy. */
@Command(
    name = "policy",
    description = "Decide who reads and writes what, and how payloads are padded.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {ApplyCommand.class, PolicyCommand.Show.class, ExplainCommand.class})
final class PolicyCommand {
  @Command(name = "show", description = "Print the policy, as a file that `policy apply` takes.")
  static final class Show extends OwnerAction {
    @Mixin JsonOption json;

    @Override
    void run() throws IOException {
      OwnerState state = owner.open().read();
      if (json.given) {
        json.facts.put("policy", state.policy());
        return;
      }
      PolicyFile.text(state.policy(), state.clients()).lines().forEach(out()::println);
    }
  }
}

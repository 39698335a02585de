package org.securekeeper.admin.cli;

import java.io.IOException;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.PolicyText;
import picocli.CommandLine.Command;

@Command(name = "show", description = "Print the policy, as a file that `policy apply` takes.")
final class ShowCommand extends OwnerAction {

  @Override
  void run() throws IOException {
    OwnerState state = owner.open().read();
    PolicyText.yaml(state.policy(), state.clients()).forEach(this::say);
  }
}

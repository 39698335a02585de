package org.securekeeper.admin.policy;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.securekeeper.admin.owner.OwnerOptions;
import org.securekeeper.admin.owner.OwnerState;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "show", description = "Print the policy, as a file that `policy apply` takes.")
final class ShowCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Override
  public Integer call() throws IOException {
    OwnerState state = owner.open().read();
    PolicyText.yaml(state.policy(), state.clients()).forEach(spec.commandLine().getOut()::println);
    return 0;
  }
}

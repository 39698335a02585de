package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.securekeeper.admin.policy.PolicyFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "apply",
    description = {
      "Replace the policy, and wait until the replicas enforce it.",
      "A policy that takes rights away also starts a new key epoch. Safe to repeat."
    })
final class ApplyCommand extends OwnerAction {
  @Mixin private RolloutOptions rollout;

  @Parameters(paramLabel = "FILE", description = "The whole policy, in YAML.")
  private Path file;

  @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
  private boolean dryRun;

  @Option(
      names = "--open-to-all",
      description = "Allow a file without clients to give every trusted client the whole tree.")
  private boolean openToAll;

  @Override
  void run() throws IOException, InterruptedException {
    if (dryRun) {
      owner
          .open()
          .preview(state -> state.setPolicy(PolicyFile.load(file, state.clients()), openToAll))
          .forEach(this::say);
      say("Dry run: nothing was changed.");
    } else {
      rollout.on(owner.open(), this::say).applyPolicy(file, openToAll);
    }
  }
}

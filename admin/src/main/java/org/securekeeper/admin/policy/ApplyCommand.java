package org.securekeeper.admin.policy;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerOptions;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Rotation;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "apply",
    description = {
      "Replace the policy, and wait until the replicas enforce it.",
      "A policy that takes rights away also starts a new payload epoch. Safe to repeat."
    })
final class ApplyCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;
  @Mixin private Rotation rotation;

  @Parameters(paramLabel = "FILE", description = "The whole policy, in YAML.")
  private Path file;

  @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
  private boolean dryRun;

  @Option(
      names = "--open-to-all",
      description = "Allow a file without clients to give every trusted client the whole tree.")
  private boolean openToAll;

  @Override
  public Integer call() throws IOException, InterruptedException {
    PrintWriter out = spec.commandLine().getOut();
    OwnerFolder folder = owner.open();
    if (dryRun) {
      plan(folder.read(), out);
      out.println("Dry run: nothing was changed.");
      return 0;
    }
    // Compared under the folder's lock, so that no other command slips in a right unnoticed.
    rotation.apply(
        folder,
        "policy apply",
        state -> {
          PolicyChange change = plan(state, out);
          state.setPolicy(change.after());
          return change.takesRightsAway();
        },
        out);
    return 0;
  }

  private PolicyChange plan(OwnerState state, PrintWriter out) {
    PolicyChange change = new PolicyChange(state.policy(), PolicyFile.load(file, state.clients()));
    if (change.liftsRestriction() && !openToAll) {
      throw new CommandException(
          file
              + " has no clients section, so every trusted client would get the whole tree."
              + " Add the section, or pass --open-to-all if you mean that.");
    }
    List<String> lines = change.lines();
    lines.forEach(out::println);
    if (lines.isEmpty()) {
      out.println("No right and no padding changes.");
    }
    if (change.takesRightsAway()) {
      out.println("Rights are taken away, so a new payload epoch begins.");
    }
    if (!change.before().padding().equals(change.after().padding())) {
      out.println("A stored value keeps its size until it is written again.");
    }
    return change;
  }
}

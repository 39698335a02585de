package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "keys",
    description = "Rotate the payload keys.",
    subcommands = KeysCommand.Rotate.class)
final class KeysCommand {
  @Command(
      name = "rotate",
      description = {
        "Start a new payload epoch, with no downtime.",
        "Safe to interrupt: the next run finishes the rotation that was begun."
      })
  static final class Rotate implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;
    @Mixin private Rotation rotation;

    @Override
    public Integer call() throws IOException, InterruptedException {
      PrintWriter out = spec.commandLine().getOut();
      rotation.apply(owner.open(), "keys rotate", state -> !state.keyset().rotating(), out);
      return 0;
    }
  }
}

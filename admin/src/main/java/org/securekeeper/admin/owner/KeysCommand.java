package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "keys",
    description = "Rotate the payload keys, or change the folder's passphrase.",
    subcommands = {KeysCommand.Rotate.class, KeysCommand.NewPassphrase.class})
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

  @Command(name = "passphrase", description = "Set, change or remove the folder's passphrase.")
  static final class NewPassphrase implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Option(
        names = "--new-passphrase-file",
        paramLabel = "FILE",
        description = "Its first line is the new passphrase. Default: ask at the terminal.")
    private @Nullable Path file;

    @Option(names = "--remove", description = "Keep the secrets without a passphrase.")
    private boolean remove;

    @Override
    public Integer call() throws IOException {
      if (remove && file != null) {
        throw new ParameterException(spec.commandLine(), "--remove takes no new passphrase.");
      }
      OwnerFolder folder = owner.open();
      if (remove) {
        folder.changePassphrase(null);
      } else {
        folder.changePassphrase(
            file == null
                ? Passphrase.choose("Pass --new-passphrase-file.")
                : Passphrase.firstLine(file));
      }
      PrintWriter out = spec.commandLine().getOut();
      out.println(
          "The passphrase is " + (remove ? "removed" : "set") + ". Restart 'securekeeper attest'.");
      out.println("Backups made before now open as they did before.");
      return 0;
    }
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Passphrase;
import org.securekeeper.admin.owner.Replacement;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "keys",
    description =
        "Rotate the payload keys, replace a CA or the owner's key, or change the folder's passphrase.",
    subcommands = {
      KeysCommand.Rotate.class,
      KeysCommand.Replace.class,
      KeysCommand.NewPassphrase.class
    })
final class KeysCommand {
  @Command(
      name = "rotate",
      description = {
        "Start a new key epoch, with no downtime.",
        "Safe to interrupt: the next run finishes the rotation that was begun."
      })
  static final class Rotate extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      rollout.on(owner.open(), this::say).rotate();
    }
  }

  @Command(
      name = "replace",
      description = {
        "Replace a long-lived key, with no downtime.",
        "The old and the new one both count until you run this again with --finish."
      })
  static final class Replace extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Parameters(paramLabel = "KEY", description = "One of: ${COMPLETION-CANDIDATES}.")
    private Replacement key;

    @Option(names = "--finish", description = "Drop the old key.")
    private boolean finish;

    @Option(names = "--force", description = "Even if a client or replica has only the old one.")
    private boolean force;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      if (force && !finish) {
        throw usage("--force goes with --finish.");
      }
      if (!finish) {
        key.begin(rollout.on(folder, this::say));
        say("The old and the new " + key + " both count. " + key.nextStep());
        say("Older copies of the folder cannot follow: back it up, and run 'standby copy' again.");
        say("Then run this again with --finish.");
        return;
      }
      boolean begun = key.isBegun(folder.read());
      key.finish(folder, rollout.on(folder, this::say), force);
      if (!begun) {
        throw new CommandException(
            "No replacement of the " + key + " is under way. To begin one, leave out --finish.");
      }
      say("Only the new " + key + "  counts.");
      if (key != Replacement.CLIENT_CA) {
        say(
            "A client trusts the old one too until 'securekeeper client issue' gives it new files.");
      }
    }
  }

  @Command(name = "passphrase", description = "Set, change or remove the folder's passphrase.")
  static final class NewPassphrase extends OwnerAction {
    @Option(
        names = "--new-passphrase-file",
        paramLabel = "FILE",
        description = "Its first line is the new passphrase. Default: ask at the terminal.")
    private @Nullable Path file;

    @Option(names = "--remove", description = "Keep the secrets without a passphrase.")
    private boolean remove;

    @Override
    void run() throws IOException {
      if (remove && file != null) {
        throw usage("--remove takes no new passphrase.");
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
      say("The passphrase is " + (remove ? "removed" : "set") + ". Restart 'securekeeper attest'.");
      say("Backups made before now open as they did before.");
    }
  }
}

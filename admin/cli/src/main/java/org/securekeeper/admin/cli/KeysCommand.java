package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Passphrase;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "keys",
    description = "Rotate the payload keys, or change the folder's passphrase.",
    subcommands = {KeysCommand.Rotate.class, KeysCommand.NewPassphrase.class})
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

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Fork;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Passphrase;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of every command that needs the owner's folder. Use it as a picocli mixin. */
final class OwnerOptions {
  @Option(
      names = "--owner",
      required = true,
      paramLabel = "DIR",
      description = "The owner's folder.")
  private Path path;

  @Option(
      names = "--passphrase-file",
      paramLabel = "FILE",
      description =
          "Its first line is the folder's passphrase. Default: "
              + Passphrase.VARIABLE
              + " in the environment, or the terminal.")
  private @Nullable Path passphraseFile;

  @Option(
      names = "--passphrase-command",
      paramLabel = "COMMAND",
      description =
          "A shell command that prints the passphrase, as from a vault. Default: "
              + Passphrase.COMMAND_VARIABLE
              + " in the environment.")
  private @Nullable String passphraseCommand;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  /** Warns on standard error if the folder has forked. */
  public OwnerFolder open() throws IOException {
    OwnerFolder folder = openQuietly();
    Optional<Fork> fork = Fork.of(folder);
    if (fork.isPresent() && command != null) {
      PrintWriter err = command.commandLine().getErr();
      err.println("Warning: no replica gets a bundle, because " + fork.get().reason() + ".");
      err.flush();
    }
    return folder;
  }

  OwnerFolder openQuietly() throws IOException {
    return OwnerFolder.open(
        path, () -> givenPassphrase().orElseGet(() -> Passphrase.require(null, path)));
  }

  public Path path() {
    return path;
  }

  Optional<String> givenPassphrase() {
    if (passphraseCommand == null) {
      return Passphrase.given(passphraseFile);
    }
    if (passphraseFile != null) {
      throw new CommandException("Give --passphrase-file or --passphrase-command, not both.");
    }
    return Optional.of(Passphrase.printedBy(passphraseCommand));
  }
}

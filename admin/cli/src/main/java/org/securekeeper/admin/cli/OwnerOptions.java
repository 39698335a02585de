package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Passphrase;
import picocli.CommandLine.Option;

/** The options of every command that needs the owner's folder. Use it as a picocli mixin. */
public class OwnerOptions {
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

  public OwnerFolder open() throws IOException {
    return OwnerFolder.open(path, () -> Passphrase.require(passphraseFile, path));
  }

  public Path path() {
    return path;
  }

  Optional<String> givenPassphrase() {
    return Passphrase.given(passphraseFile);
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.Codec;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Passphrase;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "super-digest",
    description = "Print the value for ZooKeeper's DigestAuthenticationProvider.superDigest.")
final class SuperDigestCommand extends OwnerAction {
  @Option(names = "--user", paramLabel = "NAME", description = "Default: super.")
  private @Nullable String user;

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description = "Its first line is the super user's password. Default: ask at the terminal.")
  private @Nullable Path passwordFile;

  @Option(
      names = "--digest",
      paramLabel = "USER:HASH",
      description = "A stock ensemble's superDigest, in place of user and password.")
  private @Nullable String digest;

  @Override
  void run() throws IOException, NoSuchAlgorithmException {
    OwnerState state = owner.open().read();
    Id stock = new Id("digest", stockDigest());
    try (Codec codec = Codec.of(state.keyset().encode(), state.policy())) {
      say(codec.storedId(stock).getId());
    }
  }

  private String stockDigest() throws NoSuchAlgorithmException {
    if (digest != null) {
      if (user != null || passwordFile != null) {
        throw usage("--digest takes no user or password.");
      }
      if (!digest.strip().matches("[^:]*:[A-Za-z0-9+/]{27}=")) {
        throw new CommandException("--digest must be user:base64(SHA-1(user:password)).");
      }
      return digest.strip();
    }
    String name = user == null ? "super" : user;
    if (name.contains(":")) {
      throw new CommandException("A user's name cannot hold ':'. The password has its own option.");
    }
    String password =
        passwordFile == null
            ? Passphrase.ask("Password for " + name + ": ", "Pass --password-file.")
            : Passphrase.firstLine(passwordFile);
    return DigestAuthenticationProvider.generateDigest(name + ":" + password);
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Declaration;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Passphrase;
import org.securekeeper.admin.policy.PolicyFile;
import org.securekeeper.base.PrivateFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "init", description = "Make a new cluster's secrets, CAs and trust policy.")
final class InitCommand extends OwnerAction {
  @Option(
      names = "--insecure-allow-software",
      description =
          "Also give keys to the software, sgx-sim and nitro-sim backends, which hide nothing from their host."
              + " This cannot be changed later. Default: SGX or Nitro hardware only.")
  private boolean allowSoftware;

  @Option(
      names = "--ask-passphrase",
      description = "Ask for a passphrase at the terminal, even if the environment has one.")
  private boolean askPassphrase;

  @Option(
      names = "--insecure-no-passphrase",
      description =
          "Keep the secrets in the clear: whoever reads a copy of the folder can read all data.")
  private boolean noPassphrase;

  @Option(
      names = "--certificate-lifetime",
      paramLabel = "TIME",
      description = "How long replicas serve without their owner. Default: 7d.")
  private @Nullable Duration lifetime;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "The first access policy. Default: no client has any right.")
  private @Nullable Path policy;

  @Mixin private LedgerOptions ledger;

  @Override
  void run() throws IOException {
    OwnerFolder.requireUnused(owner.path());
    String passphrase = passphrase();
    OwnerFolder folder = OwnerFolder.init(owner.path(), !allowSoftware, passphrase, this::setUp);
    say("Made cluster " + folder.read().keyset().clusterId() + " in " + folder.path() + ".");
    say(
        allowSoftware
            ? "Its keys may go to backends with NO isolation, whose hosts can read them."
            : "Its keys go to SGX or Nitro hardware only.");
    say("");
    say(
        "Back up "
            + folder.stateFile()
            + " now, and again after 'keys replace' and 'migrate rekey'.");
    say("Without a copy, the cluster's data cannot be read.");
    say(
        passphrase == null
            ? "It has no passphrase: whoever can read it can read all data."
            : "Keep the passphrase too: nothing can recover it.");
    say("");
    Path file = folder.path().toAbsolutePath().normalize().resolveSibling("cluster.yaml");
    if (Files.notExists(file) && Files.isWritable(file.resolveSibling(""))) {
      PrivateFiles.write(file, Declaration.template(!allowSoftware));
      say("Next: edit " + file + ", and run 'apply' on it, and then 'attest'.");
    } else {
      say("Next: describe the cluster in a file, and run 'apply' on it, and then 'attest'.");
    }
  }

  private @Nullable String passphrase() {
    Optional<String> given = askPassphrase ? Optional.empty() : owner.givenPassphrase();
    if (noPassphrase && (askPassphrase || given.isPresent())) {
      throw usage(
          "Give a passphrase or --insecure-no-passphrase, not both. Check "
              + Passphrase.VARIABLE
              + " too.");
    }
    return noPassphrase
        ? null
        : given.orElseGet(
            () ->
                Passphrase.choose(
                    "Give --passphrase-file or --passphrase-command, or --insecure-no-passphrase to keep the secrets in the clear."));
  }

  private void setUp(OwnerState state) {
    if (lifetime != null) {
      state.setCertificateLifetime(lifetime);
    }
    ledger.afterCrash().ifPresent(state::setAfterCrash);
    if (!ledger.on().orElse(true)) {
      state.disableLedger();
    }
    if (policy != null) {
      state.setPolicy(PolicyFile.load(policy, state.clients().future()).closed());
    }
  }
}

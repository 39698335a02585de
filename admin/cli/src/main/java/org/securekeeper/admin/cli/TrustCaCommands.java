package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.securekeeper.admin.owner.Certificates;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Trust;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code trust} for client CAs that someone else runs. */
final class TrustCaCommands {
  private TrustCaCommands() {}

  @Command(name = "add-ca", description = "Accept clients with certificates from an outside CA.")
  static final class Add extends OwnerAction {

    @Option(
        names = "--name",
        required = true,
        paramLabel = "NAME",
        description = "Your name for it.")
    private String name;

    @Parameters(paramLabel = "FILE", description = "PEM or DER. Every CA in it is accepted.")
    private Path file;

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.open();
      new Trust(folder)
          .addCa(name, file)
          .forEach(
              ca ->
                  say(
                      "Accepted "
                          + ca.getSubjectX500Principal().getName()
                          + ", SHA-256 "
                          + Certificates.fingerprint(ca)));
      if (!folder.read().policy().restricted()) {
        say("There is no access policy, so each of its clients has the whole tree.");
      }
    }
  }

  @Command(name = "import-crl", description = "Revoke what an outside CA's revocation list names.")
  static final class ImportCrl extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Option(names = "--name", required = true, paramLabel = "NAME", description = "As in add-ca.")
    private String name;

    @Parameters(paramLabel = "FILE", description = "One or more CRLs, in PEM or DER.")
    private Path file;

    @Override
    void run() throws IOException, InterruptedException {
      rollout.on(owner.open(), this::say).revokeListed(name, file);
    }
  }

  @Command(name = "remove-ca", description = "Shut out an outside CA's clients, and then rotate.")
  static final class Remove extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Option(names = "--name", required = true, paramLabel = "NAME", description = "As in add-ca.")
    private String name;

    @Override
    void run() throws IOException, InterruptedException {
      rollout
          .on(owner.open(), this::say)
          .apply("trust remove-ca " + name, state -> state.clients().outside().distrust(name));
      say("The clients of " + name + " are shut out.");
    }
  }
}

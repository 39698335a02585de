package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.Pem;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The subcommands of {@code trust} for client CAs that someone else runs. */
final class TrustCaCommands {
  private TrustCaCommands() {}

  static String describe(String name, X509Certificate ca) {
    return "%s: %s, SHA-256 %s"
        .formatted(name, ca.getSubjectX500Principal().getName(), Certificates.fingerprint(ca));
  }

  @Command(name = "add-ca", description = "Accept clients with certificates from an outside CA.")
  static final class Add implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Option(
        names = "--name",
        required = true,
        paramLabel = "NAME",
        description = "Your name for it.")
    private String name;

    @Parameters(paramLabel = "FILE", description = "PEM or DER. Every CA in it is accepted.")
    private Path file;

    @Override
    public Integer call() throws IOException {
      List<X509Certificate> cas = Pem.certificates(file).stream().distinct().toList();
      cas.forEach(this::requireUsable);
      OwnerState state =
          owner
              .open()
              .update("trust add-ca " + name, next -> next.clients().outside().trust(name, cas));
      PrintWriter out = spec.commandLine().getOut();
      cas.forEach(ca -> out.println("Accepted " + describe(name, ca)));
      if (!state.policy().restricted()) {
        out.println("There is no access policy, so each of its clients has the whole tree.");
      }
      return 0;
    }

    private void requireUsable(X509Certificate ca) {
      String which = "The certificate " + ca.getSubjectX500Principal().getName() + " in " + file;
      if (ca.getBasicConstraints() < 0) {
        throw new CommandException(
            which
                + " is not a CA's: it lacks basicConstraints CA:TRUE. Give CA certificates only.");
      }
      Instant end = ca.getNotAfter().toInstant();
      if (end.isBefore(Instant.now())) {
        throw new CommandException(which + " ended at " + end + ". Give a current one.");
      }
    }
  }

  @Command(name = "remove-ca", description = "Shut out an outside CA's clients, and then rotate.")
  static final class Remove implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;
    @Mixin private Rotation rotation;

    @Option(names = "--name", required = true, paramLabel = "NAME", description = "As in add-ca.")
    private String name;

    @Override
    public Integer call() throws IOException, InterruptedException {
      PrintWriter out = spec.commandLine().getOut();
      rotation.apply(
          owner.open(),
          "trust remove-ca " + name,
          state -> state.clients().outside().distrust(name),
          out);
      out.println("The clients of " + name + " are shut out.");
      return 0;
    }
  }
}

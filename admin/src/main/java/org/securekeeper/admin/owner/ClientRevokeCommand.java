package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.Pem;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "revoke", description = "Shut a client out on every replica, and then rotate.")
final class ClientRevokeCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "Every certificate issued to it so far.")
  private @Nullable String name;

  @Option(names = "--ca", paramLabel = "NAME", description = "An outside CA, as in 'trust add-ca'.")
  private @Nullable String ca;

  @Option(
      names = "--certificate",
      paramLabel = "FILE",
      description = "With --ca: this one certificate.")
  private @Nullable Path certificate;

  @Option(
      names = "--subject",
      paramLabel = "DN",
      description = "With --ca: all with this subject, for good.")
  private @Nullable String subject;

  @Mixin private Rotation rotation;

  private record Target(String label, Predicate<Clients> revoke) {}

  @Override
  public Integer call() throws IOException, InterruptedException {
    Target target = target();
    PrintWriter out = spec.commandLine().getOut();
    rotation.apply(
        owner.open(),
        "client revoke " + target.label(),
        state -> target.revoke().test(state.clients()),
        out);
    out.println(target.label() + " is revoked.");
    return 0;
  }

  private Target target() throws IOException {
    String client = name;
    String issuer = ca;
    if (client != null && issuer == null && certificate == null && subject == null) {
      return new Target(client, clients -> clients.revoke(client));
    }
    if (client == null && issuer != null && certificate != null && subject == null) {
      List<X509Certificate> chain = Pem.certificates(certificate);
      X509Certificate leaf = chain.get(0);
      if (leaf.getBasicConstraints() >= 0) {
        throw new CommandException(
            certificate
                + " begins with a CA's certificate. Give the client's, or use 'trust remove-ca'.");
      }
      return new Target(
          "Certificate %x of %s".formatted(leaf.getSerialNumber(), issuer),
          clients -> clients.outside().revoke(issuer, chain));
    }
    if (client == null && issuer != null && certificate == null && subject != null) {
      X500Principal principal = principal(subject);
      return new Target(
          principal.getName() + " of " + issuer,
          clients -> clients.outside().revoke(issuer, principal));
    }
    throw new ParameterException(
        spec.commandLine(), "Give --name alone, or --ca with one of --certificate and --subject.");
  }

  private static X500Principal principal(String text) {
    try {
      return new X500Principal(text);
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          "'"
              + text
              + "' is not a subject. 'openssl x509 -noout -subject -nameopt RFC2253' prints one.",
          e);
    }
  }
}

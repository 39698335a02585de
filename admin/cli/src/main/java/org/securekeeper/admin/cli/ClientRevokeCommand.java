package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OutsideCas;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "revoke", description = "Shut a client out on every replica, and then rotate.")
final class ClientRevokeCommand extends OwnerAction {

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

  @Mixin private RolloutOptions rollout;

  @Override
  void run() throws IOException, InterruptedException {
    say(revoke() + " is revoked.");
  }

  private String revoke() throws IOException, InterruptedException {
    if (name != null && ca == null && certificate == null && subject == null) {
      rollout.on(owner.open(), this::say).revoke(name);
      return name;
    }
    if (name == null && ca != null && certificate != null && subject == null) {
      List<X509Certificate> chain = OutsideCas.clientChain(certificate);
      return rollout.on(owner.open(), this::say).revoke(ca, chain);
    }
    if (name == null && ca != null && certificate == null && subject != null) {
      X500Principal principal = principal(subject);
      return rollout.on(owner.open(), this::say).revoke(ca, principal);
    }
    throw usage("Give --name alone, or --ca with one of --certificate and --subject.");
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

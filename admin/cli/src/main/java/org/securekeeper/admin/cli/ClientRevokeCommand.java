package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.OutsideCas;
import org.securekeeper.admin.owner.Rollout;
import org.securekeeper.evidence.Pem;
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

  @Option(
      names = "--serial",
      paramLabel = "HEX",
      description = "With --name: only this one, as 'client list' shows it.")
  private @Nullable String serial;

  @Option(names = "--ca", paramLabel = "NAME", description = "An outside CA, as in 'trust add-ca'.")
  private @Nullable String ca;

  @Option(
      names = "--certificate",
      paramLabel = "FILE",
      description = "With --ca: this one certificate, a client's or an intermediate's.")
  private @Nullable Path certificate;

  @Option(
      names = "--subject",
      paramLabel = "DN",
      description = "With --ca: all with this subject, for good.")
  private @Nullable String subject;

  @Option(
      names = "--subject-of",
      paramLabel = "FILE",
      description = "With --ca: all with this certificate's subject, for good.")
  private @Nullable Path subjectOf;

  @Mixin private RolloutOptions rollout;

  @Override
  void run() throws IOException, InterruptedException {
    say(revoke() + " is revoked.");
  }

  private String revoke() throws IOException, InterruptedException {
    long chosen = Stream.of(name, certificate, subject, subjectOf).filter(Objects::nonNull).count();
    if (serial != null) {
      if (chosen != 1 || ca != null || name == null) {
        throw usage("--serial goes with --name alone.");
      }
      rollout().revokeSerial(name, serial);
      return "Certificate " + serial + " of " + name;
    } else if (chosen == 1 && ca == null && name != null) {
      rollout().revoke(name);
      return name;
    } else if (chosen == 1 && ca != null && certificate != null) {
      return rollout().revoke(ca, Pem.certificates(certificate));
    } else if (chosen == 1 && ca != null && subjectOf != null) {
      return rollout().revokeSubjectOf(ca, OutsideCas.clientChain(subjectOf));
    } else if (chosen == 1 && ca != null && subject != null) {
      return rollout().revokeSubject(ca, subject);
    }
    throw usage(
        "Give --name alone, or --ca with one of --certificate, --subject and --subject-of.");
  }

  private Rollout rollout() throws IOException {
    return rollout.on(owner.open(), this::say);
  }
}

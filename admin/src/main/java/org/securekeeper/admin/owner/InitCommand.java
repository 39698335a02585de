package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.policy.KnownClients;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "init", description = "Make a new cluster's secrets, CAs and trust policy.")
final class InitCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--insecure-allow-software",
      description =
          "Also give keys to the software and sgx-sim backends, which hide nothing from their host."
              + " This cannot be changed later. Default: SGX hardware only.")
  private boolean allowSoftware;

  @Option(names = "--ask-passphrase", description = "Ask for a passphrase at the terminal.")
  private boolean askPassphrase;

  @Option(
      names = "--certificate-lifetime",
      paramLabel = "TIME",
      converter = Durations.class,
      description = "How long replicas serve without their owner. Default: 7d.")
  private @Nullable Duration lifetime;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "An access policy, so that no bundle without one ever exists.")
  private @Nullable Path policy;

  @Override
  public Integer call() throws IOException {
    String passphrase =
        askPassphrase
            ? Passphrase.choose("Use --passphrase-file in place of --ask-passphrase.")
            : owner.givenPassphrase().orElse(null);
    OwnerFolder folder = OwnerFolder.init(owner.path(), !allowSoftware, passphrase, this::setUp);
    PrintWriter out = spec.commandLine().getOut();
    out.println(
        "Made cluster " + folder.read().keyset().clusterId() + " in " + folder.path() + ".");
    out.println(
        allowSoftware
            ? "Its keys may go to backends with NO isolation, whose hosts can read them."
            : "Its keys go to SGX hardware only.");
    out.println();
    out.println("Back up " + folder.stateFile() + " now, and again after every change.");
    out.println("Without its newest copy, the cluster's data cannot be read.");
    out.println(
        passphrase == null
            ? "It has no passphrase: whoever can read it can read all data."
            : "Keep the passphrase too: nothing can recover it.");
    out.println();
    out.println("Next: 'trust add', 'replica add' for each replica, 'attest' and 'client issue'.");
    return 0;
  }

  private void setUp(OwnerState state) {
    if (lifetime != null) {
      state.setCertificateLifetime(lifetime);
    }
    if (policy != null) {
      state.setPolicy(PolicyFile.load(policy, new FutureClients(state.clients())));
    }
  }

  /** No client exists yet, so a policy may name any that could be issued. */
  private record FutureClients(Clients clients) implements KnownClients {
    @Override
    public Optional<Policy.Principal> issued(String name) {
      return Optional.of(name).filter(Clients::isName).map(clients::principal);
    }

    @Override
    public boolean trusts(String ca) {
      return clients.trusts(ca);
    }
  }
}

package org.securekeeper.admin.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.AfterCrash;
import picocli.CommandLine.Option;

/** What {@code init} and {@code dev} let an owner choose about the ledger. */
final class LedgerOptions {
  @Option(
      names = "--ledger",
      description = "Turn the ledger on, so that no host can serve old values.")
  boolean on;

  @Option(
      names = "--after-crash",
      paramLabel = "ask|witness|trust-hosts",
      description =
          "Who lets the cluster go on after most replicas have crashed: a person, the service as a"
              + " witness of each write, or the hosts' word. Default: witness for dev and for a"
              + " lone replica, else ask.")
  private @Nullable AfterCrash afterCrash;

  Optional<AfterCrash> afterCrash() {
    return Optional.ofNullable(afterCrash);
  }
}

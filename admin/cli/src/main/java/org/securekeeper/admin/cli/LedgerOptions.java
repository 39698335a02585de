package org.securekeeper.admin.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.AfterCrash;
import picocli.CommandLine.Option;

/** What {@code init} and {@code dev} let an owner choose about the ledger. */
final class LedgerOptions {
  @Option(
      names = "--ledger",
      description = "Keep the ledger, so that no host can serve old values. This is the default.")
  private boolean on;

  @Option(
      names = "--insecure-no-ledger",
      description =
          "Do without the ledger. A host can then serve old values, and give one lock to two clients.")
  private boolean off;

  @Option(
      names = "--after-crash",
      paramLabel = "ask|witness|trust-hosts",
      description =
          "Who lets the cluster go on after most replicas have crashed: a person, the service as a"
              + " witness of each write, or the hosts' word. Default: witness for dev and for a"
              + " lone replica, else ask.")
  private @Nullable String afterCrash;

  /** Empty if neither option is given. */
  Optional<Boolean> on() {
    if (off && (on || afterCrash != null)) {
      throw new CommandException(
          "--insecure-no-ledger contradicts --ledger and --after-crash. Leave one side out.");
    }
    return on || off ? Optional.of(on) : Optional.empty();
  }

  Optional<AfterCrash> afterCrash() {
    try {
      return Optional.ofNullable(afterCrash).map(AfterCrash::parse);
    } catch (IllegalArgumentException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.backup.Backup;
import org.securekeeper.admin.backup.Rebuild;
import org.securekeeper.admin.backup.Restoration;
import org.securekeeper.admin.backup.Servers;
import org.securekeeper.admin.owner.OwnerFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands that reach the running cluster as its owner. */
final class BackupCommands {
  private BackupCommands() {}

  private abstract static class Connected extends OwnerAction {
    @Mixin JsonOption json;

    @Option(
        names = "--servers",
        paramLabel = "HOSTS",
        description = "The replicas, as a connect string. Default: those of the roster.")
    @Nullable String servers;

    String servers(OwnerFolder folder) throws IOException {
      return servers != null ? servers : Servers.ofRoster(folder);
    }

    void describe(Backup.Summary backup) {
      json.facts.putAll(
          Map.of(
              "nodes", backup.nodes(),
              "time", backup.time().toString(),
              "root", backup.root(),
              "zxid", backup.zxid(),
              "proved", backup.proved()));
      sayf(
          "The backup of %s is whole: %,d nodes%s, root %s.",
          backup.time(),
          backup.nodes(),
          backup.zxid() == 0 ? "" : " at zxid 0x%x".formatted(backup.zxid()),
          backup.root());
      say(proof(backup.proved()));
    }
  }

  static String proof(boolean proved) {
    return proved
        ? "The ledger has proved it complete and up to date."
        : "No ledger has proved it, so a host may have hidden a node or rolled one back.";
  }

  @Command(
      name = "backup",
      description = "Copy the running cluster into an encrypted, signed file.")
  static final class Take extends Connected {
    @Option(names = "--out", required = true, paramLabel = "FILE", description = "A new file.")
    private Path file;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      describe(Backup.take(folder, servers(folder), file, this::note));
    }
  }

  @Command(
      name = "restore",
      description = "Put a backup back: one subtree, or the whole cluster on empty hosts.",
      sortOptions = false)
  static final class Restore extends Connected {
    @Option(names = "--from", required = true, paramLabel = "FILE", description = "The backup.")
    private Path file;

    @Option(
        names = "--path",
        paramLabel = "P",
        description = "One subtree, on the running cluster.")
    private @Nullable String path;

    @Option(names = "--all", description = "Everything, on replicas that run with no data.")
    private boolean all;

    @Option(names = "--yes", description = "Do it. Without this, only show what would change.")
    private boolean yes;

    @Option(
        names = "--timeout",
        paramLabel = "TIME",
        description = "How long --all waits for replicas to listen, and to serve. Default: 5m.")
    private Duration timeout = Duration.ofMinutes(5);

    private long changes;
    private long failures;

    @Override
    void run() throws IOException, InterruptedException {
      if (all == (path != null)) {
        throw usage("Give either --path or --all.");
      }
      OwnerFolder folder = owner.open();
      if (path != null) {
        restoreSubtree(folder, path);
        return;
      }
      Rebuild.Outcome outcome =
          Rebuild.run(folder, servers, file, yes, timeout, this::say, this::note);
      describe(outcome.backup());
      String replicas = String.join(", ", outcome.replicas());
      if (yes) {
        sayf("Restored on %s. The cluster serves, from zxid 0x%x on.", replicas, outcome.zxid());
        say("Back up the owner's folder, and restart the clients.");
      } else {
        sayf("Empty and ready: %s. Nothing was changed. Pass --yes to restore.", replicas);
      }
    }

    private void restoreSubtree(OwnerFolder folder, String top)
        throws IOException, InterruptedException {
      describe(Restoration.run(folder, servers(folder), file, top, yes, this::list, this::note));
      failed = failures > 0;
      if (failed) {
        sayf("FAILED: %,d of the nodes. The rest is restored, and you may repeat this.", failures);
      } else if (changes == 0) {
        say("The cluster has all of that subtree already.");
      } else {
        say(yes ? "The subtree is restored." : "Nothing was changed. Pass --yes to restore.");
      }
    }

    private void list(Restoration.Change change) {
      boolean failure = !change.why().isEmpty();
      changes++;
      failures += failure ? 1 : 0;
      sayf("%-6s %s%s", change.action(), change.path(), failure ? ": " + change.why() : "");
    }
  }
}

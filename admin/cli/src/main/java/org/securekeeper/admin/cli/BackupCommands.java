package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.backup.Backup;
import org.securekeeper.admin.backup.Restoration;
import org.securekeeper.admin.owner.OwnerState;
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
        description = "The connect string. Default: a dev cluster's, or the roster on port 2181.")
    private @Nullable String servers;

    String servers(OwnerState state) throws IOException {
      Path ofDev = owner.path().toAbsolutePath().normalize().resolveSibling("connect");
      if (servers != null) {
        return servers;
      }
      if (Files.isRegularFile(ofDev)) {
        return Files.readString(ofDev).strip();
      }
      return state.roster().names().stream()
          .map(name -> state.roster().hosts(name).get(0))
          .map(host -> (host.contains(":") ? "[" + host + "]" : host) + ":2181")
          .collect(Collectors.joining(","));
    }

    void describe(Backup.Summary backup) {
      json.facts.putAll(
          Map.of("nodes", backup.nodes(), "time", backup.time().toString(), "root", backup.root()));
      sayf(
          "The backup of %s is whole: %,d nodes, root %s.",
          backup.time(), backup.nodes(), backup.root());
    }
  }

  @Command(
      name = "backup",
      description = "Copy the running cluster into an encrypted, signed file.")
  static final class Take extends Connected {
    @Option(names = "--out", required = true, paramLabel = "FILE", description = "A new file.")
    private Path file;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerState state = owner.open().read();
      describe(Backup.take(state, servers(state), file, this::note));
    }
  }

  @Command(
      name = "restore",
      description = "Put one subtree of a backup back on the running cluster.")
  static final class Restore extends Connected {
    @Option(names = "--from", required = true, paramLabel = "FILE", description = "The backup.")
    private Path file;

    @Option(names = "--path", required = true, paramLabel = "P", description = "The subtree.")
    private String path;

    @Option(names = "--yes", description = "Do it. Without this, only show what would change.")
    private boolean yes;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerState state = owner.open().read();
      AtomicLong changes = new AtomicLong();
      describe(
          Restoration.run(
              state,
              servers(state),
              file,
              path,
              yes,
              change -> {
                changes.incrementAndGet();
                sayf("%-6s %s", change.action(), change.path());
              }));
      say(
          changes.get() == 0
              ? "The cluster has all of that subtree already."
              : yes ? "The subtree is restored." : "Nothing was changed. Pass --yes to restore.");
    }
  }
}

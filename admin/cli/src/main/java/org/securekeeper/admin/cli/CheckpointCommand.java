package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.securekeeper.admin.offline.Backups;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "checkpoint",
    description = "Authenticate every node of a backup, and sign its state.",
    sortOptions = false)
final class CheckpointCommand extends OwnerAction {
  @Mixin JsonOption json;

  @Mixin private SourceOptions from;

  @Option(names = "--out", required = true, paramLabel = "FILE", description = "A new file.")
  private Path file;

  @Override
  void run() throws IOException {
    Backups.Checkpoint signed =
        new Backups(owner.open(), this::say, this::note).checkpoint(from.source(), file);
    json.facts.putAll(
        Map.of("nodes", signed.nodes(), "zxid", signed.zxid(), "root", signed.root()));
    sayf("Signed %,d nodes at zxid 0x%x into %s", signed.nodes(), signed.zxid(), file);
    say("Root: " + signed.root());
  }
}

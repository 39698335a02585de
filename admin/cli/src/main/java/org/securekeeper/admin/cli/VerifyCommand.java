package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.Backups;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    description = "Say whether a backup or a data folder is genuine and complete.",
    sortOptions = false)
final class VerifyCommand extends OwnerAction {
  @Mixin JsonOption json;

  @Mixin private SourceOptions from;

  @Option(
      names = "--checkpoint",
      paramLabel = "FILE",
      description = "The signed state that the backup should have.")
  private @Nullable Path checkpoint;

  @Option(names = "--path", paramLabel = "P", description = "Check this subtree only.")
  private String path = "/";

  @Override
  void run() throws IOException {
    Backups.Verdict verdict =
        new Backups(owner.open(), this::say, this::note).verify(from.source(), checkpoint, path);
    json.facts.putAll(
        Map.of("nodes", verdict.nodes(), "zxid", verdict.zxid(), "problems", verdict.problems()));
    json.facts.put("proved", verdict.proved());
    sayf("Checked %,d nodes at zxid 0x%x.", verdict.nodes(), verdict.zxid());
    Backups.Checkpoint signed = verdict.checkpoint();
    if (signed != null) {
      // An old backup passes against its own old checkpoint, so the reader must see which this is.
      sayf("The checkpoint was signed at %s, at zxid 0x%x.", signed.time(), signed.zxid());
    }
    int problems = verdict.problems();
    failed = problems > 0;
    if (failed) {
      sayf("FAILED: %,d problem%s.", problems, problems == 1 ? "" : "s");
    } else if (verdict.taken() != null) {
      sayf("Genuine, and taken at %s. %s", verdict.taken(), BackupCommands.proof(verdict.proved()));
    } else if (verdict.proved()) {
      say("Genuine, and as its ledger has it at that zxid.");
    } else if (signed == null) {
      say("Genuine. Only --checkpoint can show that no node is missing or out of date.");
    } else {
      say("Genuine and complete.");
    }
  }
}

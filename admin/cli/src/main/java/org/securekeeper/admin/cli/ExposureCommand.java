package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.exposure.Exposure;
import org.securekeeper.admin.exposure.Survey;
import org.securekeeper.admin.offline.FolderState;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyFile;
import org.securekeeper.base.SafeText;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "exposure",
    description = {
      "Show what a host can learn from a data folder: the tree's shape, and what sizes and reads give away.",
      "With --owner, names are decrypted. Without, the report is the host's own view."
    })
final class ExposureCommand extends Action {
  @Mixin private SourceOptions from;

  @ArgGroup(exclusive = false)
  private @Nullable OwnerOptions owner;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Compare with this file's padding and cover.")
  private @Nullable Path proposalFile;

  @Option(names = "--plain", description = "The folder is stock ZooKeeper's, not yet encrypted.")
  private boolean plain;

  @Option(
      names = "--depth",
      paramLabel = "N",
      description = "Show subtrees down to here. Default: 3.")
  private int depth = 3;

  @Option(names = "--limit", paramLabel = "N", description = "Show the N largest. Default: 100.")
  private int limit = 100;

  @Mixin JsonOption json;

  @Override
  void run() throws IOException {
    if (depth < 0 || limit < 1) {
      throw new CommandException("--depth must be 0 or more, and --limit 1 or more.");
    }
    if (owner == null && proposalFile != null) {
      throw new CommandException("--policy needs --owner, to match its rules to the stored names.");
    }
    OwnerFolder folder = owner == null ? null : owner.open();
    Policy proposal =
        folder == null || proposalFile == null
            ? null
            : PolicyFile.load(proposalFile, folder.read().clients());
    FolderState data = from.source().read(this::note);
    data.faults().forEach(fault -> note("Warning: " + SafeText.escape(fault)));
    Exposure.Report report = Survey.of(data, plain, folder, proposal, depth, limit);
    if (json.given) {
      json.result = report;
      return;
    }
    ExposureTable.print(report.subtrees(), out());
    if (report.subtreesLeftOut() > 0) {
      say("Smaller subtrees left out: " + report.subtreesLeftOut() + ". Raise --limit.");
    }
    if (report.unreadable() > 0) {
      say("Damaged nodes left out: " + report.unreadable() + ". `verify` names them.");
    }
  }
}

package org.securekeeper.admin.policy;

import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.CorePolicy;
import org.securekeeper.admin.offline.FolderState;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.offline.PlainNode;
import org.securekeeper.admin.offline.SourceOptions;
import org.securekeeper.admin.offline.Znode;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerOptions;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.base.SafeText;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "exposure",
    description = {
      "Show what a host can learn from a data folder: the tree's shape, and what sizes give away.",
      "With --owner, names are decrypted. Without, the report is the host's own view."
    })
final class ExposureCommand implements Callable<Integer> {
  /** What {@code --json} prints. */
  private record Report(long unreadable, long subtreesLeftOut, List<Exposure.Row> subtrees) {}

  @Spec private CommandSpec spec;
  @Mixin private SourceOptions source;

  @ArgGroup(exclusive = false)
  private @Nullable OwnerOptions owner;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Compare with this file's padding.")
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

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Override
  public Integer call() throws IOException {
    if (depth < 0 || limit < 1) {
      throw new CommandException("--depth must be 0 or more, and --limit 1 or more.");
    }
    if (owner == null && proposalFile != null) {
      throw new CommandException("--policy needs --owner, to match its rules to the stored names.");
    }
    OwnerFolder folder = owner == null ? null : owner.open();
    Set<String> ruled = new HashSet<>();
    Policy proposal = Policy.NONE;
    if (folder != null) {
      OwnerState state = folder.read();
      proposal = proposalFile == null ? proposal : PolicyFile.load(proposalFile, state.clients());
      ruled.addAll(state.policy().padding().keySet());
      ruled.addAll(proposal.padding().keySet());
    }
    PrintWriter err = spec.commandLine().getErr();
    FolderState data = SourceOptions.read(source.newest(err), err);
    data.faults().forEach(fault -> err.println("Warning: " + SafeText.escape(fault)));

    Exposure exposure = new Exposure(depth, ruled);
    long unreadable = 0;
    try (CorePolicy core = new CorePolicy(proposal)) {
      Survey survey = new Survey(data, core, exposure);
      if (plain) {
        survey.plain();
      } else if (folder == null) {
        survey.asStored();
      } else {
        try (OwnerKeys keys = new OwnerKeys(folder)) {
          unreadable = survey.decrypted(opener(keys, data));
        }
      }
    }
    List<Exposure.Row> rows = exposure.rows(limit, proposalFile != null);
    print(new Report(unreadable, exposure.subtrees() - rows.size(), rows));
    return 0;
  }

  private static Function<Znode, PlainNode> opener(OwnerKeys keys, FolderState data) {
    try {
      return keys.opener(data);
    } catch (CommandException e) {
      throw new CommandException(e.getMessage() + " For stock ZooKeeper's data, add --plain.", e);
    }
  }

  private void print(Report report) {
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      out.println(new GsonBuilder().setPrettyPrinting().create().toJson(report));
      return;
    }
    ExposureTable.print(report.subtrees(), out);
    if (report.subtreesLeftOut() > 0) {
      out.println("Smaller subtrees left out: " + report.subtreesLeftOut() + ". Raise --limit.");
    }
    if (report.unreadable() > 0) {
      out.println("Damaged nodes left out: " + report.unreadable() + ". `verify` names them.");
    }
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Declaration;
import org.securekeeper.admin.owner.OwnerFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "apply",
    description = "Make replicas, trust, clients, policy and settings match one file.")
final class DeclarationCommand extends OwnerAction {
  @Mixin JsonOption json;

  @Mixin private RolloutOptions rollout;

  @Parameters(paramLabel = "FILE", description = "The cluster, in YAML.")
  private Path file;

  @Option(names = "--dry-run", description = "Only show what would change.")
  private boolean dryRun;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "For new enrolments and clients' files. Default: 'issued' beside the folder.")
  private @Nullable Path out;

  @Option(names = "--open-to-all", description = "Let the policy open the tree to every client.")
  private boolean openToAll;

  @Override
  void run() throws IOException, InterruptedException {
    OwnerFolder folder = owner.open();
    boolean hardware = folder.read().hardware();
    Declaration declaration =
        new Declaration(file, backend -> TrustOptions.measure(backend, hardware), openToAll);
    List<String> plan = declaration.plan(folder);
    json.facts.put("changes", plan);
    if (plan.isEmpty()) {
      say("The folder matches the file.");
    }
    if (dryRun) {
      plan.forEach(this::say);
    } else {
      Path issued =
          out == null ? folder.path().toAbsolutePath().normalize().resolveSibling("issued") : out;
      declaration.apply(folder, rollout.on(folder, this::say), issued, this::say);
    }
  }
}

package org.securekeeper.admin.cli;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Fork;
import org.securekeeper.admin.owner.OwnerFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "history",
    description = "Find out whether the folder lacks changes that the cluster has had, and go on.",
    subcommands = {HistoryCommand.Check.class, HistoryCommand.Overrule.class})
final class HistoryCommand {
  private static final String WHOLE = "The folder has seen no change that it lacks.";

  @Command(name = "check", description = "Fail if the folder lacks changes, or its log was edited.")
  static final class Check extends OwnerAction {
    @Mixin JsonOption json;

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.openQuietly();
      Optional<Fork> fork = Fork.of(folder);
      List<Long> breaks = folder.logBreaks();
      failed = fork.isPresent() || !breaks.isEmpty();
      json.facts.putAll(Map.of("forked", fork.isPresent(), "logBreaks", breaks));
      breaks.forEach(
          line ->
              sayf(
                  "%s was edited at or before line %d. Compare it with a copy.",
                  folder.logFile(), line));
      if (fork.isEmpty()) {
        say(WHOLE);
        return;
      }
      fork.get().report().forEach(this::say);
      say(
          "A folder that is only behind catches up once 'securekeeper attest' runs on it. Otherwise restore the newest"
              + " owner.json, or repeat here each change that took a right away, and run 'securekeeper history overrule'.");
    }
  }

  @Command(
      name = "overrule",
      description = "Give up the changes that the folder lacks, and provision replicas again.")
  static final class Overrule extends OwnerAction {
    @Option(names = "--yes", description = "Do it. Without this, only show what is given up.")
    private boolean yes;

    @Option(
        names = "--lose-keys",
        description = "Go on even if values were written under a key that this folder lacks.")
    private boolean loseKeys;

    @Override
    void run() throws IOException {
      Optional<Fork> fork = Fork.of(owner.openQuietly());
      if (fork.isEmpty()) {
        say(WHOLE);
        return;
      }
      fork.get().report().forEach(this::say);
      if (!yes) {
        throw new CommandException(
            "Nothing was changed. Repeat here each change that took a right away, and then pass --yes.");
      }
      fork.get().overrule(loseKeys);
      say("This folder's history is now the cluster's. Back it up, and destroy the other copy.");
    }
  }
}

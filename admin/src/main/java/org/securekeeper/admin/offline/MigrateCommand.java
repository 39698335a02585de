package org.securekeeper.admin.offline;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "migrate",
    description = "Copy a stopped ensemble's data: in, out, or to new keys.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      MigrateCommand.Encrypt.class,
      MigrateCommand.Decrypt.class,
      MigrateCommand.Rekey.class
    })
final class MigrateCommand {
  private MigrateCommand() {}

  /** What sets the three migrations apart. */
  private record Plan(Form from, Form to, Predicate<String> usableScheme, Staging.Commit commit) {}

  @Command(name = "encrypt", description = "Encrypt stock ZooKeeper's data.", sortOptions = false)
  static final class Encrypt extends Step {
    @Override
    Plan plan(FolderState state, OwnerKeys keys) {
      keys.requirePlain(state);
      return new Plan(new Form.Plain(), keys.current(), keys::admitsScheme, () -> {});
    }
  }

  @Command(name = "decrypt", description = "Decrypt data for stock ZooKeeper.", sortOptions = false)
  static final class Decrypt extends Step {
    @Override
    Plan plan(FolderState state, OwnerKeys keys) {
      return new Plan(keys.formOf(state), new Form.Plain(), scheme -> true, () -> {});
    }
  }

  @Command(
      name = "rekey",
      description = "Encrypt data under new keys, and retire all old ones.",
      sortOptions = false)
  static final class Rekey extends Step {
    @Override
    Plan plan(FolderState state, OwnerKeys keys) {
      Form from = keys.formOf(state);
      OwnerKeys.Successor next = keys.successor();
      // The keys are saved only once the data is on disk, and before anyone can see that data.
      return new Plan(from, next.form(), keys::admitsScheme, next.adopt());
    }

    @Override
    public Integer call() throws IOException {
      int exit = super.call();
      out().println("Back up the owner's folder now: older copies cannot read this data.");
      return exit;
    }
  }

  private abstract static class Step implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;
    @Mixin private SourceOptions source;

    @Option(
        names = "--to",
        required = true,
        paramLabel = "DATA",
        description = "A new or empty folder for the result.")
    private Path target;

    @Option(
        names = "--drop-damaged",
        description = "Go on past damaged files and nodes, and list them.")
    private boolean dropDamaged;

    abstract Plan plan(FolderState state, OwnerKeys keys);

    PrintWriter out() {
      return spec.commandLine().getOut();
    }

    @Override
    public Integer call() throws IOException {
      PrintWriter out = out();
      PrintWriter err = spec.commandLine().getErr();
      Staging.check(target, source.paths());
      try (OwnerKeys keys = new OwnerKeys(owner.open())) {
        DataFolder folder = source.newest(err);
        String before = folder.fingerprint();
        FolderState state = SourceOptions.read(folder, err);
        state.faults.forEach(fault -> out.println(Finding.ofFile("damaged", fault)));
        if (!state.faults.isEmpty() && !dropDamaged) {
          throw new CommandException(
              "The source is damaged, and nothing was written. Use another replica's folder, or add"
                  + " --drop-damaged to take what can be read.");
        }
        Plan plan = plan(state, keys);
        long nodes;
        try (Staging staging = Staging.in(target)) {
          Progress progress = new Progress(err, "Writing", state.size());
          nodes =
              new Migration(state, plan.from(), plan.to(), dropDamaged, out)
                  .write(folder, staging, new AclReport(plan.usableScheme()), progress);
          if (!folder.fingerprint().equals(before)) {
            throw new CommandException(
                "%s changed while it was read, and nothing was written. Stop the ensemble first."
                    .formatted(folder.dataDir()));
          }
          staging.publish(plan.commit());
        }
        out.printf(
            Locale.ROOT, "Wrote %,d nodes at zxid 0x%x to %s%n", nodes, state.zxid(), target);
        out.println(
            "Give every replica a copy of its version-2 folder, in place of its old snapshots and logs.");
      }
      return 0;
    }
  }
}

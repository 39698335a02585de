package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;

/** Copies a stopped ensemble's data into a new or empty folder: in, out, or to new keys. */
public final class Migrator {
  /** How many nodes were written, and the last transaction that they include. */
  public record Result(long nodes, long zxid) {}

  /** What sets the three migrations apart. */
  private record Plan(Form from, Form to, Predicate<String> usableScheme, Staging.Commit commit) {}

  private final OwnerFolder owner;
  private final Source source;
  private final boolean dropDamaged;
  private final Consumer<String> findings;
  private final Consumer<String> progress;

  /**
   * @param dropDamaged whether to go on past damaged files and nodes
   * @param findings gets a line for each file, node, ACL or quota that needs a person's attention
   */
  public Migrator(
      OwnerFolder owner,
      Source source,
      boolean dropDamaged,
      Consumer<String> findings,
      Consumer<String> progress) {
    this.owner = owner;
    this.source = source;
    this.dropDamaged = dropDamaged;
    this.findings = findings;
    this.progress = progress;
  }

  /** Encrypts stock ZooKeeper's data. */
  public Result encrypt(Path target) throws IOException {
    return migrate(
        target,
        (state, keys) -> {
          keys.requirePlain(state);
          return new Plan(new Form.Plain(), keys.current(), keys::admitsScheme, () -> {});
        });
  }

  /** Decrypts data for stock ZooKeeper. */
  public Result decrypt(Path target) throws IOException {
    return migrate(
        target,
        (state, keys) -> new Plan(keys.formOf(state), new Form.Plain(), scheme -> true, () -> {}));
  }

  /** Encrypts data under new keys, and retires all old ones in the owner's folder. */
  public Result rekey(Path target) throws IOException {
    return migrate(
        target,
        (state, keys) -> {
          Form from = keys.formOf(state);
          OwnerKeys.Successor next = keys.successor();
          // The keys are saved only once the data is on disk, and before anyone can see that data.
          return new Plan(from, next.form(), keys::admitsScheme, next.adopt());
        });
  }

  private Result migrate(Path target, BiFunction<FolderState, OwnerKeys, Plan> planner)
      throws IOException {
    Staging.check(target, source.paths());
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      DataFolder folder = source.newest(progress);
      String before = folder.fingerprint();
      FolderState state = Source.read(folder, progress);
      state.faults.forEach(fault -> findings.accept(Finding.ofFile("damaged", fault)));
      if (!state.faults.isEmpty() && !dropDamaged) {
        throw new CommandException(
            "The source is damaged, and nothing was written. Use another replica's folder, or add"
                + " --drop-damaged to take what can be read.");
      }
      Plan plan = planner.apply(state, keys);
      Consumer<Finding> report = finding -> findings.accept(finding.toString());
      try (Staging staging = Staging.in(target)) {
        Progress writing = new Progress(progress, "Writing", state.size());
        long nodes =
            new Migration(state, plan.from(), plan.to(), dropDamaged, report)
                .write(folder, staging, new AclReport(plan.usableScheme()), writing);
        if (!folder.fingerprint().equals(before)) {
          throw new CommandException(
              "%s changed while it was read, and nothing was written. Stop the ensemble first."
                  .formatted(folder.dataDir()));
        }
        staging.publish(plan.commit());
        return new Result(nodes, state.zxid());
      }
    }
  }
}

package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.ReplicaLink;

/** Copies a stopped ensemble's data into a new or empty folder: in, out, or to new keys. */
public final class Migrator {
  /** How many nodes were written, and the last transaction that they include. */
  public record Result(long nodes, long zxid) {}

  private final OwnerFolder owner;
  private final Source source;
  private final boolean dropDamaged;
  private final Consumer<String> findings;
  private final Consumer<String> progress;
  private boolean acceptLoss;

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

  /** Goes on even if the ledger cannot prove that the source is the cluster's last state. */
  public Migrator acceptLoss(boolean accepted) {
    acceptLoss = accepted;
    return this;
  }

  /** Encrypts stock ZooKeeper's data. If the ledger is on, its next generation starts there. */
  public Result encrypt(Path target) throws IOException {
    Staging.check(target, source.paths());
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      Reading plain = Reading.of(source.newest(progress), progress);
      requireSound(plain);
      keys.requirePlain(plain.state());
      List<String> running =
          LedgerHistory.isWanted(owner.read()) ? ReplicaLink.running(owner) : List.of();
      return write(
          plain,
          new Plan(
              "migrate encrypt",
              new Form.Plain(),
              keys.current(),
              keys::admitsScheme,
              state -> {},
              running),
          target);
    }
  }

  /** Decrypts data for stock ZooKeeper. */
  public Result decrypt(Path target) throws IOException {
    Staging.check(target, source.paths());
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      Reading last = lastState(keys, acceptLoss);
      Form from = keys.formOf(last.state());
      return write(
          last,
          new Plan(
              "migrate decrypt", from, new Form.Plain(), scheme -> true, state -> {}, List.of()),
          target);
    }
  }

  /**
   * Encrypts data under new keys, and retires all old ones in the owner's folder. While a replica
   * runs, this is only a rehearsal, and fails at its end.
   */
  public Result rekey(Path target) throws IOException {
    Staging.check(target, source.paths());
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      List<String> running = ReplicaLink.running(owner);
      Reading last = lastState(keys, acceptLoss || !running.isEmpty());
      Encrypted next = keys.successor();
      Consumer<OwnerState> retire = state -> state.retireKeys(next.keyset());
      Form from = keys.formOf(last.state());
      return write(
          last, new Plan("migrate rekey", from, next, keys::admitsScheme, retire, running), target);
    }
  }

  /**
   * What sets the three migrations apart.
   *
   * @param running the replicas that the change would stop, so that this is only a rehearsal
   */
  private record Plan(
      String name,
      Form from,
      Form to,
      Predicate<String> usableScheme,
      Consumer<OwnerState> change,
      List<String> running) {}

  private Reading lastState(OwnerKeys keys, boolean orAny) throws IOException {
    List<DataFolder> folders = source.newestFirst(progress);
    Reading last = new LastState(owner, keys, findings, progress).among(folders, orAny);
    requireSound(last);
    return last;
  }

  private void requireSound(Reading source) {
    List<String> faults = source.state().faults();
    faults.forEach(fault -> findings.accept(Finding.ofFile("damaged", fault)));
    if (!faults.isEmpty() && !dropDamaged) {
      throw new CommandException(
          "The source is damaged, and nothing was written. Use another replica's folder, or add"
              + " --drop-damaged to take what can be read.");
    }
  }

  private Result write(Reading source, Plan plan, Path target) throws IOException {
    FolderState state = source.state();
    Migration migration =
        new Migration(
            state, plan.from, plan.to, dropDamaged, finding -> findings.accept(finding.toString()));
    migration.survey(new Progress(step -> {}, "", 0));
    try (Staging staging = Staging.in(target);
        DataImage image = new DataImage(owner, plan.to, positionOf(source), staging::file)) {
      long nodes =
          migration.write(
              image,
              new AclReport(plan.usableScheme),
              new Progress(progress, "Writing", state.size()));
      Consumer<OwnerState> change = plan.change.andThen(image.finish());
      if (!plan.running.isEmpty()) {
        throw new CommandException(
            "This was a rehearsal, because the cluster still runs on %s. All %d nodes can be migrated, and nothing was kept or changed. Stop every replica to migrate."
                .formatted(String.join(", ", plan.running), nodes));
      }
      source.requireUnchanged();
      // The folder changes only once the data is on disk, and before anyone can see that data.
      staging.publish(
          () -> {
            if (plan.to instanceof Encrypted) {
              owner.update(plan.name, change);
            }
          });
      return new Result(nodes, state.zxid());
    }
  }

  /** The new ensemble goes on in a later epoch than any that a client has seen. */
  private static DataImage.Position positionOf(Reading source) throws IOException {
    long zxid = source.state().zxid();
    long current =
        Math.max(source.folder().epoch(DataFolder.CURRENT_EPOCH), ZxidUtils.getEpochFromZxid(zxid));
    long accepted = Math.max(source.folder().epoch(DataFolder.ACCEPTED_EPOCH), current);
    return new DataImage.Position(zxid, current, accepted);
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Mark;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.base.SafeText;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;

/**
 * What a cluster offers to go on from, after a crash of its majority or a restore. Unless witnesses
 * prove that state whole, nothing can tell those from a rollback, so a person reads the {@link
 * #report} and decides.
 */
public final class Recovery {
  private final LedgerStore store;
  private final Offer offer;
  private final List<UUID> lost;
  private final List<String> report = new ArrayList<>();

  private Recovery(LedgerStore store, String replica, Seen seen) throws IOException {
    this.store = store;
    offer = Offer.of(store, seen);
    LedgerSetting ledger = store.setting();
    Statement offered = seen.statement();
    Statement.Point head = offered.head();
    if (offered.number() == 0) {
      report.add(replica + " offers its tree as it stands. No ledger vouches for any of it.");
      report.add("Not proved:         the whole tree, up to zxid 0x%x".formatted(head.zxid()));
    } else {
      report.add("%s offers a state of generation %d.".formatted(replica, offered.number()));
      report.add(
          "Proved committed:   height %d, zxid 0x%x"
              .formatted(offered.committed().height(), offered.committed().zxid()));
      long unproved = head.height() - offered.committed().height();
      report.add(
          "Not proved:         %d transaction%s, up to zxid 0x%x"
              .formatted(unproved, unproved == 1 ? "" : "s", head.zxid()));
    }
    Mark highest = offer.highest();
    boolean saw = highest.generation().equals(ledger.generation()) && highest.height() >= 0;
    report.add(
        "The service saw:    generation %d, %s"
            .formatted(
                ledger.generations(), saw ? "height " + highest.height() : "and no head of it"));
    if (highest.isNewsTo(ledger)) {
      report.add(
          "It also saw a generation %d that this folder never founded. Is the folder an old backup?"
              .formatted(highest.number()));
    }
    if (new Inheritance(store).isInDoubt()) {
      report.add(
          "Nothing proves that generation %d was still in force when this folder was promoted. A later generation may exist, and all its writes would be lost."
              .formatted(ledger.generations()));
    }
    lost = new WitnessRoll(store).awaited(ledger.inForce());
    for (UUID witness : lost) {
      report.add(
          "Witness %s has not answered. If you start its service, it may prove the state whole."
              .formatted(witness));
    }
    if (offer.losesCommits()) {
      report.add(
          "This state is OLDER than what the owner knows of. Acknowledged writes may be lost.");
    }
    report.add(
        new Dates(store)
            .of(offered)
            .map(time -> "Writes after " + time + " may be missing, or out of order.")
            .orElse(
                "Nothing proves when this state was current, so writes of any age may be missing."));
    report.add("Recovering ends every session.");
  }

  /**
   * The state that the cluster's leader last offered.
   *
   * @throws CommandException if no replica waits for a decision
   */
  public static Recovery offered(OwnerFolder folder) throws IOException {
    return offered(FolderLedgerStore.of(folder));
  }

  static Recovery offered(LedgerStore store) throws IOException {
    if (store.setting().mode() != Mode.ON) {
      throw new CommandException(
          "The ledger is not on, so there is nothing to recover. Ask a replica 'srvr' why it does not serve.");
    }
    Map.Entry<String, Seen> candidate =
        new LedgerSightings(store)
            .candidate()
            .orElseThrow(
                () ->
                    new CommandException(
                        "No replica waits for a recovery. If the cluster serves nobody, start a"
                            + " majority of the replicas and 'securekeeper attest', and run this again."));
    return new Recovery(store, candidate.getKey(), candidate.getValue());
  }

  /**
   * Gives up a witness for all later generations. One that answers again is taken back.
   *
   * @throws CommandException if the folder knows of no other witness with this id
   */
  public static void forgetWitness(OwnerFolder folder, String id) throws IOException {
    LedgerStore store = FolderLedgerStore.of(folder);
    if (Standby.is(folder)) {
      throw new CommandException(
          folder.path() + " is a standby, which founds no generation. Use the first folder.");
    }
    if (!new WitnessRoll(store).forget(it -> it.toString().equalsIgnoreCase(id))) {
      throw new CommandException(
          "This folder knows of no other witness '%s'. 'securekeeper status' lists them."
              .formatted(SafeText.escape(id)));
    }
    folder.log().append("witness", "given up as lost", Map.of("witness", id));
  }

  /** What is proved, what is not, and what the service saw last, in lines for a person. */
  public List<String> report() {
    return List.copyOf(report);
  }

  /** Whether the state is older than one that was seen committed, as after a restore. */
  public boolean losesCommits() {
    return offer.losesCommits();
  }

  /** Starts the next generation on exactly the state that the report describes. */
  void carryOut() throws IOException {
    String why = losesCommits() ? "ledger recover, accepting a loss" : "ledger recover";
    boolean stillWaits = new LedgerSightings(store).candidate().isPresent();
    if (!stillWaits || !offer.found(store, true, why, lost)) {
      throw new CommandException(
          "Nothing was changed, because the cluster has moved on since that report. Check"
              + " 'securekeeper status', and run this again if it still serves nobody.");
    }
    // A host that has only pretended to crash gets no further write acknowledged here.
    Founding last = offer.ledger().inForce();
    new Witness(store).close(last.number(), last.generation());
    new WitnessRoll(store).forget(lost::contains);
  }
}

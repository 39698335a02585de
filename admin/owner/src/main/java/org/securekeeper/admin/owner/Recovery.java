package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Statement;

/**
 * What a cluster offers to go on from, after a crash of its majority or a restore. Nothing can tell
 * those from a rollback, so a person reads the {@link #report} and decides.
 */
public final class Recovery {
  private final OwnerFolder folder;
  private final Offer offer;
  private final List<String> report = new ArrayList<>();

  private Recovery(OwnerFolder folder, OwnerState state, String replica, Statement offered)
      throws IOException {
    this.folder = folder;
    LedgerSetting ledger = state.ledger();
    LedgerSightings sightings = new LedgerSightings(folder, state);
    offer = new Offer(ledger, sightings.witnessed(), offered);
    Statement.Point head = offered.head();
    if (offered.number() == 0) {
      report.add(replica + " offers its tree as it stands. No ledger vouches for any of it.");
      report.add("Not proved:         the whole tree, up to zxid 0x%x".formatted(head.zxid()));
    } else {
      report.add("%s offers a state of generation %d.".formatted(replica, offered.number()));
      report.add("Proved committed:   " + describe(offered.committed()));
      report.add(
          "Not proved:         %d transactions, up to zxid 0x%x"
              .formatted(head.height() - offered.committed().height(), head.zxid()));
    }
    report.add(
        "The service saw:    generation %d, %s"
            .formatted(
                ledger.generations(),
                sightings
                    .witness()
                    .map(
                        it ->
                            describe(it.statement().committed())
                                + ", at "
                                + Instant.ofEpochSecond(it.at() / 1000))
                    .orElse("and no head of it")));
    if (offer.witnessed().isNewsTo(ledger)) {
      report.add(
          "It also saw a generation %d that this folder never founded. Is the folder an old backup?"
              .formatted(offer.witnessed().number()));
    }
    report.add(
        offer.losesCommits()
            ? "This state is OLDER than what the owner knows of. Acknowledged writes may be lost."
            : "The host may have dropped or reordered writes after the committed height.");
    report.add("Recovering ends every session.");
  }

  /**
   * The state that the cluster's leader last offered.
   *
   * @throws CommandException if no replica waits for a decision
   */
  public static Recovery offered(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    if (state.ledger().mode() != Mode.ON) {
      throw new CommandException(
          "The ledger is not on, so there is nothing to recover. Ask a replica 'srvr' why it does not serve.");
    }
    Map.Entry<String, Seen> candidate =
        new LedgerSightings(folder, state)
            .candidate()
            .orElseThrow(
                () ->
                    new CommandException(
                        "No replica waits for a recovery. If the cluster serves nobody, start a"
                            + " majority of the replicas and 'securekeeper attest', and run this again."));
    return new Recovery(folder, state, candidate.getKey(), candidate.getValue().statement());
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
    boolean stillWaits = new LedgerSightings(folder, folder.read()).candidate().isPresent();
    if (!stillWaits || !offer.found(folder, true, why)) {
      throw new CommandException(
          "Nothing was changed, because the cluster has moved on since that report. Check"
              + " 'securekeeper status', and run this again if it still serves nobody.");
    }
  }

  private static String describe(Statement.Point point) {
    return "height %d, zxid 0x%x".formatted(point.height(), point.zxid());
  }
}

package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.SnapshotInfo;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.enclaves.KeyedEnclave;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The replica's ledger and its state: how they come, are saved and go. One thread at a time. */
final class Custody {
  private static final Logger LOG = LoggerFactory.getLogger(Custody.class);
  private static final SparingLog TROUBLE = new SparingLog(Custody.class);

  /** After a crash, all entries since the last export must fit a ledger's queue of 64 MiB. */
  private static final long WEIGHT_BETWEEN_EXPORTS = 16 << 20;

  private static final Duration BETWEEN_FAILED_EXPORTS = Duration.ofSeconds(5);

  /** A ledger's state at one moment, with its committed seats and each later set. */
  record View(Statement statement, List<List<Seat>> seats, long weight) {}

  /** When one of these changes, a new export is due. */
  private record Saved(Feed feed, long generation, List<Seat> seats, long snapshot, long stretch) {}

  private final Supplier<KeyedEnclave> enclaves;
  private final FileTxnSnapLog storage;
  private final Journal journal;
  private final ExportFile export;
  private final Resignations resignations;
  private final Runnable onNewHead;
  private final Spell exportFailing = new Spell();
  private @Nullable LedgerEnclave ledger;
  private volatile @Nullable Feed feed;
  private @Nullable Statement last;
  private @Nullable Saved saved;
  private @Nullable Saved failed;

  /** Whether the ledger has been level with the tree, and so may have been given a seat. */
  private boolean served;

  Custody(
      Supplier<KeyedEnclave> enclaves,
      FileTxnSnapLog storage,
      Journal journal,
      ExportFile export,
      Resignations resignations,
      Runnable onNewHead) {
    this.enclaves = enclaves;
    this.storage = storage;
    this.journal = journal;
    this.export = export;
    this.resignations = resignations;
    this.onNewHead = onNewHead;
  }

  /** Any thread may ask. */
  @Nullable Feed feed() {
    return feed;
  }

  UUID id() {
    return ledger == null ? Hello.NO_LEDGER : ledger.id;
  }

  /** The last thing that this ledger said, even if its state has been given up since. */
  @Nullable Statement lastStatement() {
    return last;
  }

  boolean hasServed() {
    return served;
  }

  View view(Feed of) throws IOException {
    View view =
        of.inspect(
            tail -> {
              Statement statement = Statement.decode(of.ledger.call(Op.STATE));
              List<List<Seat>> seats = new ArrayList<>(List.of(statement.seats()));
              tail.forEach(entry -> entry.newSeats().ifPresent(seats::add));
              return new View(statement, seats, of.weight());
            });
    last = view.statement;
    return view;
  }

  /** Feeds the ledger all that the tree has applied, and each next transaction, if it can. */
  Journal.Fit join(Feed joining) throws IOException {
    Journal.Fit fit = journal.joined() == joining ? Journal.Fit.JOINED : journal.join(joining);
    while (fit == Journal.Fit.BEHIND) {
      fit =
          LogReplay.feed(joining, storage, journal.start())
              ? journal.join(joining)
              : Journal.Fit.APART;
    }
    served |= fit == Journal.Fit.JOINED;
    return fit;
  }

  /** Imports into the present ledger, which keeps its seat, or into a new one if there is none. */
  void load(DataInputStream in) throws IOException {
    try (in) {
      dropState();
      feed = ExportFile.load(in, ledger(), onNewHead);
    }
  }

  void plant(TicketProcessor leader) {
    discard();
    LedgerEnclave fresh = ledger();
    leader.whileTreeHoldsStill(tree -> Planting.plant(fresh, tree, journal.last()));
    feed = new Feed(fresh, onNewHead);
  }

  /**
   * Saves after each snapshot, so that purging never takes a log that the export needs. A state
   * that was only planted is worth less than any export that it would replace.
   */
  void saveIfDue(Feed of, View view) {
    SnapshotInfo snapshot = storage.getLastSnapshotInfo();
    Statement statement = view.statement;
    Saved now =
        new Saved(
            of,
            statement.number(),
            statement.seats(),
            snapshot == null ? 0 : snapshot.zxid,
            view.weight / WEIGHT_BETWEEN_EXPORTS);
    if (statement.number() == 0
        || (now.equals(saved) && export.exists())
        || (now.equals(failed) && !exportFailing.hasLasted(BETWEEN_FAILED_EXPORTS))) {
      return;
    }
    exportFailing.end();
    if (save(of)) {
      saved = now;
    } else {
      failed = now;
    }
  }

  /** Ends the ledger so that its successor can prove that nothing was lost. */
  void retire() {
    Feed ending = feed;
    journal.leave();
    try {
      if (ending != null && served && view(ending).statement.number() > 0) {
        resign();
        save(ending);
      }
    } catch (IOException | RuntimeException e) {
      TROUBLE.warn("The ledger has failed, so this stop counts as a crash. {}", e.getMessage());
    }
    discard();
  }

  /** Stops feeding the ledger, which keeps its id until it gets another state. */
  void dropState() {
    journal.leave();
    Feed dropped = feed;
    feed = null;
    if (dropped != null) {
      dropped.close();
    }
  }

  void discard() {
    dropState();
    resign();
    if (ledger != null) {
      ledger.close();
    }
    ledger = null;
    last = null;
    served = false;
  }

  private void resign() {
    if (ledger != null && served) {
      try {
        resignations.add(ledger.call(Op.RESIGN));
      } catch (EnclaveException e) {
        LOG.debug("The ledger cannot resign", e);
      }
    }
  }

  private boolean save(Feed of) {
    try {
      export.save(of);
      return true;
    } catch (IOException e) {
      TROUBLE.warn("Cannot write {}, which the next start may need: {}", export, e.toString());
      return false;
    }
  }

  private LedgerEnclave ledger() {
    if (ledger == null) {
      ledger = new LedgerEnclave(enclaves.get());
    }
    return ledger;
  }
}

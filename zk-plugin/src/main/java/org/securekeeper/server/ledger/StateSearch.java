package org.securekeeper.server.ledger;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the ledger a state that fits the tree: this replica's own export, else a peer's, and as a
 * leader's last resort the tree itself, which counts for nothing until the owner founds on it.
 */
final class StateSearch {
  private static final Logger LOG = LoggerFactory.getLogger(StateSearch.class);
  private static final SparingLog TROUBLE = new SparingLog(StateSearch.class);
  private static final Duration FOR_PEERS = Duration.ofSeconds(2);
  private static final Duration BETWEEN_TRIES = Duration.ofMillis(500);

  private final Custody custody;
  private final Journal journal;
  private final ExportFile export;
  private final Members members;
  private final Peers peers;
  private final Spell peersBehind = new Spell();
  private long triedAt = System.nanoTime() - BETWEEN_TRIES.toNanos();
  private boolean ownExportTried;
  private @Nullable Term plantedIn;

  StateSearch(Custody custody, Journal journal, ExportFile export, Members members, Peers peers) {
    this.custody = custody;
    this.journal = journal;
    this.export = export;
    this.members = members;
    this.peers = peers;
  }

  /** Whether a state may still turn up with no help from a peer. */
  boolean isTrying() {
    return !ownExportTried || custody.feed() != null;
  }

  /** There is a new export, or no ledger any more. */
  void startAgain() {
    ownExportTried = false;
  }

  /** Takes the next step, and returns the feed if that leaves it level with the tree. */
  @Nullable Feed run(Founding founding, Term term) throws IOException {
    try {
      if (founding.isPaused()) {
        pause(term);
      } else {
        search(founding, term);
      }
      return join();
    } catch (EnclaveException e) {
      failed(e);
      return null;
    }
  }

  void failed(EnclaveException cause) {
    TROUBLE.warn("Replacing the ledger. {}", cause.getMessage());
    ownExportTried &= !custody.hasServed();
    custody.discard();
  }

  /** Writes without tickets may come before or after a pause, so no other state will fit again. */
  private void pause(Term term) throws IOException {
    Statement last = custody.lastStatement();
    if (last != null && last.number() > 0) {
      custody.discard();
    }
    export.delete();
    if (plantedIn != term || custody.feed() == null) {
      plant(term);
    }
  }

  private void search(Founding founding, Term term) throws IOException {
    if (custody.feed() == null && !ownExportTried) {
      loadOwnExport();
    }
    ownExportTried = true;
    join();
    Statement own = custody.feed() == null ? null : custody.lastStatement();
    List<Hello> hellos = peers.inTouch();
    Optional<Hello> source =
        hellos.stream()
            .filter(hello -> hello.generation() <= founding.number())
            .filter(hello -> hello.generation() > (own == null ? 0 : own.number()))
            .max(
                Comparator.comparingLong(Hello::generation)
                    .thenComparingLong(Hello::committedHeight));
    if (source.isPresent()) {
      importFrom(source.get());
    } else if (own == null
        && hellos.stream()
            .noneMatch(hello -> hello.trying() && members.voters().contains(hello.server()))
        && (hellos.size() + 1 >= members.all().size() || term.isOlderThan(FOR_PEERS))) {
      plant(term);
    }
  }

  private void loadOwnExport() throws IOException {
    if (!export.exists()) {
      return;
    }
    try {
      custody.load(export.open());
    } catch (IOException | EnclaveException e) {
      LOG.warn("The ledger cannot use {}: {}", export, e.toString());
      custody.discard();
    }
    Feed feed = custody.feed();
    if (feed != null && feed.lastZxid() > journal.last()) {
      LOG.warn("The ledger cannot use {}: it is newer than this replica's data", export);
      custody.discard();
    }
  }

  private void importFrom(Hello source) {
    Statement own = custody.lastStatement();
    boolean mayBeSeated = own != null && own.number() == source.generation() && custody.hasServed();
    // A ledger's head may never fall, so it keeps its seat only if the peer has come that far.
    boolean keeps = own != null && mayBeSeated && source.committedHeight() >= own.head().height();
    if ((mayBeSeated && !keeps && !peersBehind.hasLasted(FOR_PEERS)) || !mayTry()) {
      return;
    }
    peersBehind.end();
    if (!keeps) {
      custody.discard();
    }
    try {
      custody.load(peers.fetchExport(source.server()));
      LOG.info("The ledger has imported the state of server {}", source.server());
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot import from server {}: {}", source.server(), e.toString());
    }
  }

  private void plant(Term term) {
    if (term.leader != null && term.leader.shut(journal) && mayTry()) {
      custody.plant(term.leader);
      plantedIn = term;
      LOG.info(
          "The ledger has taken the tree as it stands, for the owner to found a generation on");
    }
  }

  private @Nullable Feed join() throws IOException {
    Feed feed = custody.feed();
    if (feed == null) {
      return null;
    }
    Journal.Fit fit;
    try {
      fit = custody.join(feed);
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot read ZooKeeper's log: {}", e.toString());
      fit = Journal.Fit.APART;
    }
    custody.view(feed);
    if (fit == Journal.Fit.APART || feed.progress().diverged()) {
      TROUBLE.warn(
          "The ledger needs another state, since {}",
          fit == Journal.Fit.APART
              ? "this replica's log does not lead on from its own"
              : "other transactions have been committed than this replica's");
      custody.dropState();
      return null;
    }
    return fit == Journal.Fit.JOINED ? feed : null;
  }

  private boolean mayTry() {
    boolean due = System.nanoTime() - triedAt >= BETWEEN_TRIES.toNanos();
    if (due) {
      triedAt = System.nanoTime();
    }
    return due;
  }
}

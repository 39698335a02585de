package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The host's side of the ledger, as one state machine. Each {@link #tick} finds the ledger a state
 * that is level with the tree, and then keeps its generation going or ends it. It has no thread,
 * clock, disk or socket of its own, so the simulation runs this very code. One thread at a time.
 */
final class Steward {
  private static final Logger LOG = LoggerFactory.getLogger(Steward.class);
  private static final SparingLog TROUBLE = new SparingLog(Steward.class);

  /** Links, peers and seats get this many milliseconds to mend. */
  private static final long GRACE = 2_000;

  /** Longer than a link can be silent and still count, so that no hello is stale by then. */
  private static final long BEFORE_A_VERDICT = 4_000;

  /** Writes that were made under the last bundle get this long to arrive. */
  private static final long BEFORE_A_NEW_CUTOFF = 5_000;

  private static final long FOR_A_CLEAN_END = 30_000;
  private static final long BETWEEN_TRIES = 500;

  private static final String PAUSED = "the owner is turning the ledger on or off";
  private static final String WAITS_FOR_SEATS =
      "its ledger waits for its seat, or for those of other replicas";

  /** What the machine asks of its replica, besides the {@link Disk}. */
  interface Host {
    LedgerEnclave newLedger();

    DataInputStream fetchExport(long server) throws IOException;

    Stretch.Log logOf(long server);

    /** Any thread may call this, when the ledger has a new head to endorse. */
    void onNewHead();
  }

  /**
   * @param now in milliseconds, from any start
   * @param term null while ZooKeeper serves nobody anyway
   * @param peers the last hello of each peer that is in touch
   * @param resignations from the last hellos of all peers, those that have gone too
   * @param repeated the latest words of peers and the owner, for a ledger that has missed them
   */
  record Input(
      long now,
      Founding founding,
      long serial,
      Voters voters,
      @Nullable Term term,
      List<Hello> peers,
      List<byte[]> resignations,
      List<Feed.Heard> repeated) {}

  /** What to tell clients and the owner, and what to tell peers. */
  record Ready(Standing standing, Hello hello) {}

  /** A state that a peer can export. Only one that is level with the peer's tree moves on. */
  private record Source(long server, Statement state, boolean level) {
    List<Long> key() {
      return List.of(server, state.number(), state.head().zxid());
    }
  }

  /** All that starts anew with each term. */
  private static final class InTerm {
    final Spell seeking = new Spell();
    final Spell peersBehind = new Spell();
    final Spell withoutMajority = new Spell();
    final Spell withoutSeat = new Spell();
    final Spell serialAgreed = new Spell();
    final Spell sinceBridging = new Spell();
    final Set<List<Long>> tried = new HashSet<>();
    boolean ownExportTried;
    boolean stuck;
    int bridgedWith;
    long leastSerial;
    long markedAt = -1;
    @Nullable Proposal proposed;
  }

  private record Proposal(long generation, long cutoff, List<Seat> seats) {}

  private final Host host;
  private final Journal journal;
  private final Shelf shelf;
  private final Spell sinceLastTry = new Spell();
  private @Nullable Term term;
  private InTerm it = new InTerm();
  private Standing standing = Standing.STARTING;
  private @Nullable LedgerEnclave ledger;
  private volatile @Nullable Feed feed;

  /** The last view of this ledger, even if its state has been given up since. */
  private Feed.@Nullable View last;

  /** Whether peers have heard of this ledger's state, and so may have given it a seat. */
  private boolean known;

  private boolean keptTried;

  Steward(Host host, Journal journal, Shelf shelf) {
    this.host = host;
    this.journal = journal;
    this.shelf = shelf;
  }

  /** Any thread may ask. */
  @Nullable Feed feed() {
    return feed;
  }

  Ready tick(Input in) {
    if (in.term != term) {
      term = in.term;
      it = new InTerm();
    }
    if (in.founding.number() != standing.generation()) {
      it.withoutMajority.end();
    }
    shelf.keepRoom(in.now);
    Statement statement = null;
    try {
      statement = in.term == null ? null : review(in, in.term.leader());
    } catch (EnclaveException e) {
      TROUBLE.warn("Replacing the ledger. {}", e.getMessage());
      it.ownExportTried &= !known;
      discard();
    }
    if (statement == null && in.term != null) {
      wait(in, in.founding.isPaused() ? PAUSED : "its ledger is catching up", null);
    } else if (in.term == null && standing.refusal() != null) {
      // An offer ends with its term. Service goes on, so that an election costs no extra wait.
      wait(in, "its ledger waits for ZooKeeper's quorum", standing.statement());
    }
    return new Ready(standing, hello(in.voters.self(), in.serial, statement));
  }

  /** Ends the ledger so that its successor can prove that nothing was lost. */
  Hello stop(long self, long serial, Founding founding) {
    Feed ending = feed;
    journal.leave();
    try {
      if (ending != null && known) {
        // The resignation comes first: it is small, and the log can stand in for the export.
        shelf.keep(ending.resign(), this::isSeated);
        shelf.saveResignationsInRoom();
        shelf.save(ending, ending.view(), founding);
      }
    } catch (EnclaveException e) {
      TROUBLE.warn("The ledger has failed, so this stop counts as a crash. {}", e.getMessage());
    }
    discard();
    shelf.saveResignationsInRoom();
    return hello(self, serial, null);
  }

  /** The owner has turned the ledger off. */
  void switchOff() {
    discard();
    shelf.deleteExport();
    standing = Standing.STARTING;
  }

  /** Returns the ledger's statement, if it is level with the tree. */
  private @Nullable Statement review(Input in, Term.@Nullable Leader leader) {
    if (!keptTried) {
      resumeKept(in);
    }
    if (in.founding.isPaused()) {
      forgetGenerations();
    }
    // Before the view, so that a candidate's statement has every write that was let in.
    boolean quiet = leader != null && it.stuck && leader.shut(journal);
    Feed.View view = look(in);
    if (seekState(in, leader)) {
      view = look(in);
    }
    if (leader != null) {
      mark(in, leader);
    }
    Feed level = feed;
    if (view == null || level == null) {
      return null;
    }
    known = true;
    level.ledger.keep();
    boolean saved = shelf.saveIfDue(level, view, in.founding, in.now);
    Statement statement = view.statement();
    List<Hello> hellos = new ArrayList<>(in.peers);
    hellos.add(hello(in.voters.self(), in.serial, statement));
    Seating seating = new Seating(view.seats(), in.voters, hellos, shelf.resigned());
    boolean current = isCurrent(statement, in.founding);
    boolean wasStuck = it.stuck;
    it.stuck = isStuck(in, statement, current, seating);
    if (!it.stuck && current) {
      serve(in, leader, level, statement, seating);
    } else if (!it.stuck) {
      wait(in, "its ledger and its bundle are of different generations", statement);
    } else {
      // A replica that is only cut off must not end a generation in which the others go on.
      boolean sure = wasStuck && in.voters.areMost(seating::hears);
      // The service may found on an offer at once, and nothing may commit beyond it after that.
      boolean mustEnd = (in.founding.needsNoPerson() || in.founding.ending()) && !seating.isOver();
      boolean resigning = current && !statement.clean() && (seating.canEndCleanly() || mustEnd);
      wait(in, whyStuck(in, statement, current, seating), statement);
      if (sure) {
        level.forgetQuestions();
      }
      if (sure && resigning && isSeated(statement.ledger())) {
        return handOver(in, level);
      } else if (sure
          && quiet
          && saved
          && view.isWhole()
          && (!resigning || it.withoutMajority.hasLasted(in.now, FOR_A_CLEAN_END))) {
        seating.founders(statement).ifPresent(seats -> standing = standing.offering(seats));
      }
    }
    return statement;
  }

  /** Writes without tickets may come before or after a pause, so no earlier state fits again. */
  private void forgetGenerations() {
    if (last != null && last.statement().number() > 0) {
      discard();
    }
    Statement shelved = shelf.shelved();
    if (shelved != null && shelved.number() > 0) {
      shelf.deleteExport();
    }
  }

  /** Brings the ledger level with the tree and its peers, if it can be. */
  private Feed.@Nullable View look(Input in) {
    Feed own = feed;
    if (own == null) {
      return null;
    }
    Journal.Fit fit = join(own);
    // A peer's last endorsement may be of another planted tree, and would make this one look false.
    if (last == null || last.statement().number() > 0) {
      in.repeated.forEach(own::hear);
    }
    for (Hello peer : in.peers) {
      Statement theirs = peer.statement();
      if (theirs != null) {
        own.hear(Feed.STATEMENT, theirs.signed());
      }
    }
    Feed.View view = own.view();
    last = view;
    for (byte[] resignation : in.resignations) {
      if (isSeated(Shelf.ledgerOf(resignation))) {
        shelf.keep(resignation, this::isSeated);
      }
    }
    if (standing.refusal() != null && !view.statement().clean() && hearResignations(own)) {
      view = own.view();
      last = view;
    }
    String misfit = misfit(own, fit, view);
    if (misfit == null) {
      return fit == Journal.Fit.JOINED ? view : null;
    }
    TROUBLE.warn("The ledger needs another state, since {}", misfit);
    if (fit == Journal.Fit.APART && known) {
      shelf.save(own, view, in.founding); // A peer's log may lead on from it.
    }
    dropState();
    return null;
  }

  private Journal.Fit join(Feed own) {
    Journal.Fit fit = journal.joined() == own ? Journal.Fit.JOINED : journal.join(own);
    while (fit == Journal.Fit.BEHIND) {
      fit = shelf.replay(own, journal.start()) ? journal.join(own) : Journal.Fit.APART;
    }
    return fit;
  }

  /** A ledger that has outlived the last process goes on if it fits the data, and else resigns. */
  private void resumeKept(Input in) {
    LedgerEnclave fresh = ledger();
    keptTried = true;
    LedgerEnclave kept = fresh.resumeKept();
    if (kept != null) {
      ledger = kept;
      known = true;
      feed = KeptLedger.feed(kept, shelf, host::onNewHead);
      if (feed != null
          && isCurrent(kept.state(), in.founding)
          && join(feed) == Journal.Fit.JOINED) {
        LOG.info("The ledger has outlived the last process, and goes on");
        return;
      }
    }
    discard();
  }

  private boolean hearResignations(Feed own) {
    List<byte[]> ofSeats =
        shelf.resignations().stream().filter(each -> isSeated(Shelf.ledgerOf(each))).toList();
    ofSeats.forEach(each -> own.hear(Feed.RESIGNATION, each));
    return !ofSeats.isEmpty();
  }

  private @Nullable String misfit(Feed own, Journal.Fit fit, Feed.View view) {
    if (fit == Journal.Fit.APART) {
      return "this replica's log does not lead on from its own";
    } else if (own.progress().diverged()) {
      return "other transactions have been committed than this replica's";
    } else if (view.statement().number() == 0 && view.hasWrites()) {
      return "clients have written since it took the tree";
    }
    return null;
  }

  /**
   * Takes a better state if there is one: this replica's own export, else a peer's, else the own
   * with the help of peers' logs, and as a leader's last resort the tree itself. Returns whether it
   * tried.
   */
  private boolean seekState(Input in, Term.@Nullable Leader leader) {
    List<Source> sources = sources(in);
    // The own export takes a new ledger, while a peer's state may let this one keep its seat.
    if (feed != null) {
      it.ownExportTried = true;
    } else if (!it.ownExportTried && (!known || sources.isEmpty())) {
      it.ownExportTried = true;
      Statement shelved = shelf.shelved();
      if ((shelved == null || shelf.mayLeadOn(shelved)) && loadOwnExport(in)) {
        return true;
      }
    }
    Comparator<Statement> worth = Shelf.worth(in.founding);
    Statement own = feed == null || last == null ? null : last.statement();
    Source best =
        sources.stream()
            .filter(source -> own == null || worth.compare(source.state, own) > 0 || frees(source))
            .max(
                Comparator.comparing(Source::state, worth)
                    .thenComparing(Source::level)
                    .thenComparingLong(source -> source.state.committed().height()))
            .orElse(null);
    if (best != null) {
      return importFrom(in, best);
    }
    it.peersBehind.end();
    boolean waited = it.seeking.hasLasted(in.now, GRACE) || in.voters.areAll(in.peers);
    boolean noneHasOne =
        waited
            && in.peers.stream().noneMatch(peer -> peer.trying() && in.voters.votes(peer.server()));
    if ((own != null || noneHasOne) && bridge(in, own)) {
      return true;
    }
    if (own != null
        || leader == null
        || !noneHasOne
        || !mark(in, leader)
        || !leader.shut(journal)
        || !mayTry(in)) {
      return false;
    }
    discard();
    leader.plant(ledger(), journal);
    feed = new Feed(ledger(), host::onNewHead);
    last = feed.view();
    LOG.info("The ledger has taken the tree as it stands, for the owner to found a generation on");
    return true;
  }

  /** For when every log has a hole after the last export. Returns whether it tried that again. */
  private boolean bridge(Input in, @Nullable Statement own) {
    Statement shelved = shelf.shelved();
    if (shelved == null || (own != null && Shelf.worth(in.founding).compare(shelved, own) <= 0)) {
      return false;
    }
    if (it.bridgedWith != in.peers.size()) {
      it.bridgedWith = in.peers.size();
      it.sinceBridging.end();
    }
    if (!it.sinceBridging.restartIfPast(in.now, GRACE)) {
      return false;
    }
    Consumer<Feed> overTheHole =
        shelf.bridge(in.founding, in.peers.stream().map(p -> host.logOf(p.server())).toList());
    if (overTheHole == null) {
      return false;
    }
    if (loadOwnExport(in) && feed != null) {
      overTheHole.accept(feed);
      LOG.info("The ledger has filled a hole in this replica's log");
    }
    return true;
  }

  /** A ledger that is full of entries cannot reach the heads that its peers endorse. */
  private boolean frees(Source source) {
    return last != null
        && !last.isWhole()
        && source.level
        && source.state.generation().equals(last.statement().generation())
        && source.state.committed().height() >= last.statement().head().height();
  }

  private List<Source> sources(Input in) {
    List<Source> sources = new ArrayList<>();
    for (Hello peer : in.peers) {
      Statement state = peer.statement() != null ? peer.statement() : peer.shelved();
      if (state != null && state.number() <= in.founding.number()) {
        Source source = new Source(peer.server(), state, peer.statement() != null);
        if (source.level || (!it.tried.contains(source.key()) && shelf.mayLeadOn(state))) {
          sources.add(source);
        }
      }
    }
    return sources;
  }

  private boolean loadOwnExport(Input in) {
    if (!shelf.hasExport()) {
      return false;
    }
    discard();
    LedgerEnclave empty = ledger();
    try {
      Feed loaded = shelf.load(empty, host::onNewHead);
      feed = loaded;
      last = loaded.view();
      if (loaded.lastZxid() > journal.last()) {
        throw new IOException("it is newer than this replica's data");
      }
    } catch (IOException | EnclaveException e) {
      LOG.warn("The ledger cannot use its export: {}", e.toString());
      discard();
    }
    if (in.founding.isPaused()) {
      forgetGenerations();
    }
    return feed != null;
  }

  private boolean importFrom(Input in, Source source) {
    Statement own = last == null ? null : last.statement();
    Statement theirs = source.state;
    boolean same = own != null && own.number() > 0 && own.generation().equals(theirs.generation());
    // A ledger's head may never fall, so it keeps its seat only if the peer has come that far.
    boolean keeps =
        own != null
            && (same || theirs.number() > own.number())
            && theirs.committed().height() >= own.head().height();
    boolean seated = own != null && known && (same || Seating.holds(theirs.seats(), own.ledger()));
    if ((seated && !keeps && !it.peersBehind.hasLasted(in.now, GRACE)) || !mayTry(in)) {
      return false;
    }
    it.peersBehind.end();
    try (DataInputStream export = host.fetchExport(source.server)) {
      // If this state does not fit either, the one that it replaces must be tried again.
      it.ownExportTried &= feed == null;
      dropState();
      if (!keeps) {
        discard();
      }
      Feed imported = ExportFile.load(export, ledger(), host::onNewHead);
      it.tried.add(source.key());
      if (source.level || imported.lastZxid() <= journal.last()) {
        feed = imported;
        LOG.info("The ledger has imported the state of server {}", source.server);
      }
      last = imported.view();
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot import from server {}: {}", source.server, e.toString());
    }
    return true;
  }

  /**
   * Logs one transaction in each term, and returns whether the tree has moved since. A follower
   * that gets the snapshot of an empty epoch cannot tell whether its ledger has missed anything.
   */
  private boolean mark(Input in, Term.Leader leader) {
    if (in.voters.isAlone()) {
      return true;
    } else if (it.markedAt < 0 && leader.isServing()) {
      it.markedAt = journal.last();
      leader.mark();
    }
    return it.markedAt >= 0 && journal.last() > it.markedAt;
  }

  /** Whether only a new generation can help. */
  private boolean isStuck(Input in, Statement statement, boolean current, Seating seating) {
    if (current
        ? seating.canCommit() && !in.founding.ending()
        : statement.number() > in.founding.number()) {
      it.withoutMajority.end();
      return false;
    }
    return it.withoutMajority.hasLasted(in.now, GRACE)
        || statement.number() == 0
        || (current && (in.founding.ending() || seating.isOver()));
  }

  /** Asks for a recovery only if nothing else can help, whichever replicas come back. */
  private String whyStuck(Input in, Statement statement, boolean current, Seating seating) {
    if (in.founding.isPaused()) {
      return PAUSED;
    } else if (current
        && (statement.clean() || in.founding.needsNoPerson() || in.founding.ending())) {
      return "it waits for the owner's service to found the ledger's next generation. If that lasts, see 'securekeeper status'";
    } else if (!it.withoutMajority.hasLasted(in.now, BEFORE_A_VERDICT)
        || (current && seating.canEndCleanly())
        || seating.knowOfMoreThan(statement, in.serial)) {
      return WAITS_FOR_SEATS;
    } else if (current && seating.isLost()) {
      return "most of the ledger's seats were lost in crashes" + Standing.RECOVER;
    } else if (!seating.absent().isEmpty()) {
      return "its ledger waits for the servers %s: start them, or see 'securekeeper status' if they are gone for good"
          .formatted(seating.absent());
    } else if (!current) {
      return "no replica has data of the ledger's generation "
          + in.founding.number()
          + Standing.RECOVER;
    }
    return WAITS_FOR_SEATS;
  }

  /** Resigns, and goes on with the same state in a new ledger, which a founding can seat. */
  private @Nullable Statement handOver(Input in, Feed resigning) {
    LOG.info("The ledger resigns, so that the owner's service can found the next generation");
    LedgerEnclave heir = host.newLedger();
    try {
      journal.leave();
      shelf.keep(resigning.resign(), this::isSeated);
      Feed next = ExportFile.copy(resigning, heir, host::onNewHead);
      discard();
      ledger = heir;
      feed = next;
    } finally {
      if (ledger != heir) {
        heir.close();
      }
    }
    Feed.View view = look(in);
    known = view != null;
    return view == null ? null : view.statement();
  }

  private void serve(
      Input in, Term.@Nullable Leader leader, Feed level, Statement statement, Seating seating) {
    long cutoff = level.progress().cutoff();
    // A recovery clears the cutoff, and the leader raises it behind the ends of all sessions.
    boolean sessionsLinger =
        in.founding.recovered() && cutoff == 0 && seating.latest().equals(in.founding.seats());
    if (leader != null && leader.isServing() && seating.canCommit()) {
      lead(
          in,
          leader,
          new Proposal(statement.number(), cutoff, seating.latest()),
          sessionsLinger,
          seating);
    }
    boolean seated = Seating.holds(statement.seats(), statement.ledger());
    String refusal = WAITS_FOR_SEATS;
    if (sessionsLinger) {
      refusal = "the sessions from before the recovery are being ended";
    } else if (seating.canCommit()
        && seating.seatsMostVoters()
        && (seated || !in.voters.votes(in.voters.self()))) {
      it.withoutSeat.end();
      refusal = null;
    } else if (standing.under(in.founding).refusal() == null
        && !it.withoutSeat.hasLasted(in.now, GRACE)) {
      refusal = null;
    }
    standing = new Standing(in.founding.number(), refusal, null, seated, statement);
  }

  /** Makes the seats follow the voters, and raises the cutoff. */
  private void lead(
      Input in, Term.Leader leader, Proposal inChain, boolean sessionsLinger, Seating seating) {
    leader.open(inChain.cutoff);
    Proposal present =
        it.proposed != null && it.proposed.generation == inChain.generation ? it.proposed : inChain;
    if (seating.leastSerial() != it.leastSerial) {
      it.leastSerial = seating.leastSerial();
      it.serialAgreed.end();
    }
    long cutoff = it.serialAgreed.hasLasted(in.now, BEFORE_A_NEW_CUTOFF) ? it.leastSerial : 0;
    Proposal wanted =
        new Proposal(
            present.generation,
            Math.max(present.cutoff, Math.max(cutoff, sessionsLinger ? 1 : 0)),
            seating.wanted(in.founding.generation(), present.seats));
    if (!wanted.equals(present) && seating.couldCommit(wanted.seats)) {
      if (sessionsLinger && present.cutoff == 0) {
        leader.endSessions();
      }
      it.proposed = wanted;
      leader.propose(wanted.cutoff, wanted.seats);
    }
  }

  private void wait(Input in, String reason, @Nullable Statement statement) {
    standing = Standing.waiting(in.founding.number(), reason, statement);
  }

  private Hello hello(long self, long serial, @Nullable Statement statement) {
    return new Hello(
        self,
        serial,
        ledger == null ? Hello.NO_LEDGER : ledger.id,
        statement == null && (!it.ownExportTried || feed != null),
        statement,
        shelf.resignations(),
        true,
        statement == null ? shelf.shelved() : null);
  }

  private boolean mayTry(Input in) {
    return sinceLastTry.restartIfPast(in.now, BETWEEN_TRIES);
  }

  private boolean isSeated(UUID id) {
    return last != null && last.seats().stream().anyMatch(set -> Seating.holds(set, id));
  }

  private LedgerEnclave ledger() {
    if (ledger == null) {
      try {
        ledger = host.newLedger();
      } catch (RuntimeException e) {
        // As while a new guest has no keys. What has failed meanwhile was not the export's fault.
        it.ownExportTried = false;
        throw e;
      }
    }
    return ledger;
  }

  /** Stops feeding the ledger, which keeps its id until it gets another state. */
  private void dropState() {
    journal.leave();
    Feed dropped = feed;
    feed = null;
    if (dropped != null) {
      dropped.close();
    }
  }

  private void discard() {
    dropState();
    try (LedgerEnclave ending = ledger) {
      if (ending != null && known) {
        shelf.keep(ending.call(Op.RESIGN), this::isSeated);
      }
    } catch (EnclaveException e) {
      LOG.debug("The ledger cannot resign", e);
    }
    ledger = null;
    last = null;
    known = false;
  }

  private static boolean isCurrent(Statement statement, Founding founding) {
    return statement.number() > 0 && statement.generation().equals(founding.generation());
  }
}

package org.securekeeper.server.ledger;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides, many times a second, whether the ledger is in service and what it should do next. */
final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);

  /** Links and seats get this long to mend before clients are dropped or a generation ends. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final String WAITS_FOR_SEATS =
      "its ledger waits for its seat, or for those of other replicas";

  private final Members members;
  private final Journal journal;
  private final Custody custody;
  private final Resignations resignations;
  private final Publisher publisher;
  private final Peers peers;
  private final StateSearch search;
  private final Consumer<Standing> listener;
  private Standing standing = Standing.STARTING;
  private long serial;

  Supervisor(
      Members members,
      Journal journal,
      Custody custody,
      ExportFile export,
      Resignations resignations,
      Publisher publisher,
      Consumer<Standing> listener) {
    this.members = members;
    this.journal = journal;
    this.custody = custody;
    this.resignations = resignations;
    this.publisher = publisher;
    this.listener = listener;
    peers = new Peers(members, custody::feed);
    search = new StateSearch(custody, journal, export, members, peers);
    resignations.load();
  }

  /**
   * @param term null while ZooKeeper serves nobody anyway
   * @param lastSeen the owner's word on what is committed, or empty
   */
  void review(Founding founding, long bundleSerial, @Nullable Term term, byte[] lastSeen)
      throws IOException {
    serial = bundleSerial;
    peers.listenTo(members.all());
    Feed feed = term == null ? null : search.run(founding, term);
    if (term == null || feed == null) {
      publisher.publish(hello(null), custody.feed());
      if (term != null) {
        String reason =
            founding.isPaused()
                ? "the owner is turning the ledger on or off"
                : "its ledger is catching up";
        decide(Standing.waiting(founding.number(), reason, null));
      }
      return;
    }
    try {
      feed.hear(Feed.STATEMENT, lastSeen);
      review(founding, term, feed);
    } catch (EnclaveException e) {
      search.failed(e);
    }
  }

  /** For a clean stop. */
  void stop() {
    custody.retire();
    publisher.publish(hello(null), null);
    publisher.flush();
    // The process takes a while to end, and peers must not count on it meanwhile.
    publisher.silence();
  }

  /** The owner has turned the ledger off. */
  void switchOff() {
    custody.discard();
    publisher.silence();
    peers.listenTo(Set.of());
    standing = Standing.STARTING;
  }

  private void review(Founding founding, Term term, Feed feed) throws IOException {
    List<Hello> hellos = new ArrayList<>(peers.inTouch());
    peers.repeatTo(feed);
    for (Hello hello : hellos) {
      Statement theirs = hello.statement();
      if (theirs != null) {
        feed.hear(Feed.STATEMENT, theirs.signed());
      }
    }
    if (standing.refusal() != null) {
      resignations.all().forEach(resignation -> feed.hear(Feed.RESIGNATION, resignation));
    }
    // Before the view, so that a candidate's statement has every write that was let in.
    boolean quiet = term.leader != null && term.stuck && term.leader.shut(journal);
    Custody.View view = custody.view(feed);
    Statement statement = view.statement();
    hellos.add(hello(statement));
    publisher.publish(hello(statement), feed);
    Seating seating = seating(view, hellos);

    boolean current =
        statement.number() > 0 && statement.generation().equals(founding.generation());
    boolean wasStuck = term.stuck;
    term.stuck = isStuck(founding, term, statement, current, seating);
    if (term.stuck) {
      // A replica that is only cut off must not end a generation in which the others go on.
      boolean sure = wasStuck && hearsMostVoters(hellos);
      boolean candidate = quiet && sure;
      decide(
          new Standing(
              founding.number(),
              whyStuck(founding, term, statement, current),
              candidate,
              false,
              statement));
      if (current
          && sure
          && !statement.clean()
          && seating.canEndCleanly()
          && seating.seats(custody.id())) {
        LOG.info("The ledger resigns, so that the owner's service can found the next generation");
        custody.retire();
        search.startAgain();
        return;
      }
    } else if (current) {
      lead(term, feed, statement, seating, hellos);
      boolean seated = Seating.holds(seating.committed(), custody.id());
      decide(
          new Standing(
              founding.number(),
              refusal(founding, term, seating, seated),
              false,
              seated,
              statement));
    } else {
      decide(
          Standing.waiting(
              founding.number(),
              "its ledger and its bundle are of different generations",
              statement));
    }
    custody.saveIfDue(feed, view);
  }

  private Seating seating(Custody.View view, List<Hello> hellos) {
    Set<UUID> inTouch = hellos.stream().map(Hello::ledger).collect(Collectors.toSet());
    Seating before = new Seating(view.seats(), inTouch, Set.of());
    for (byte[] resignation : peers.resignations()) {
      if (before.seats(Resignations.ledgerOf(resignation))) {
        resignations.add(resignation);
      }
    }
    return new Seating(view.seats(), inTouch, resignations.ledgers());
  }

  private boolean hearsMostVoters(List<Hello> hellos) {
    Set<Long> voters = members.voters();
    return 2 * hellos.stream().map(Hello::server).filter(voters::contains).count() > voters.size();
  }

  /** Whether only a new generation can help. */
  private boolean isStuck(
      Founding founding, Term term, Statement statement, boolean current, Seating seating) {
    if (current && founding.ending()) {
      return true;
    }
    if (current ? seating.canCommit() : statement.number() > founding.number()) {
      term.withoutMajority.end();
      return false;
    }
    return term.withoutMajority.hasLasted(GRACE)
        || statement.number() == 0
        || (current && seating.isOver());
  }

  private static String whyStuck(
      Founding founding, Term term, Statement statement, boolean current) {
    if (founding.isPaused()) {
      return "the owner is turning the ledger on or off";
    } else if (!statement.clean() && !term.withoutMajority.hasLasted(GRACE)) {
      return WAITS_FOR_SEATS; // Word of a clean stop may be on its way.
    } else if (!current) {
      return "its data is not of the ledger's generation %d. If no replica has newer data, the owner must run 'securekeeper ledger recover'"
          .formatted(founding.number());
    } else if (statement.clean()) {
      return "the ledger has stopped cleanly, and waits for the owner's service to found its next generation";
    }
    if (founding.needsNoPerson() || founding.ending()) {
      return "it waits for the owner's service to found the ledger's next generation";
    }
    return "most of the ledger's seats are out of touch. If their replicas have crashed, the owner must run 'securekeeper ledger recover'";
  }

  private void lead(
      Term term, Feed feed, Statement statement, Seating seating, List<Hello> hellos) {
    TicketProcessor leader = term.leader;
    if (leader == null || !leader.isServing() || !seating.canCommit()) {
      return;
    }
    leader.open(feed.progress().cutoff());
    if (term.usher == null || term.usher.generation != statement.number()) {
      term.usher = new Usher(statement.number());
    }
    Usher.Proposal proposal = term.usher.next(members, seating, feed.progress().cutoff(), hellos);
    if (proposal != null) {
      leader.propose(proposal.cutoff(), proposal.seats());
    }
  }

  /** With seats on a minority of the voters, a crash of that minority would need the owner. */
  private @Nullable String refusal(Founding founding, Term term, Seating seating, boolean seated) {
    Set<Long> voters = members.voters();
    boolean enough = 2 * seating.committed().size() > voters.size();
    if (seating.canCommit() && enough && (seated || !voters.contains(members.self()))) {
      term.withoutSeat.end();
      return null;
    }
    boolean serving = standing.refusal() == null && standing.generation() == founding.number();
    return serving && !term.withoutSeat.hasLasted(GRACE) ? null : WAITS_FOR_SEATS;
  }

  private Hello hello(@Nullable Statement statement) {
    return new Hello(
        members.self(),
        serial,
        custody.id(),
        statement == null && search.isTrying(),
        statement,
        resignations.all());
  }

  private void decide(Standing next) {
    standing = next;
    listener.accept(next);
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.admin.owner.LedgerStore.Contact;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;

/** Founds the ledger's next generation, wherever that needs no person. */
final class Generations {
  /** Time for the other replicas of a crashed cluster to come back and say what they know. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private static final Duration LATELY = Duration.ofSeconds(15);

  private final LedgerStore store;
  private final String replica;
  private final Seen seen;
  private final Offer offer;

  private Generations(LedgerStore store, String replica, Seen seen) throws IOException {
    this.store = store;
    this.replica = replica;
    this.seen = seen;
    offer = Offer.of(store, seen);
  }

  /**
   * Notes what a replica says of its ledger, and returns whether the setting has changed by that.
   *
   * @param online whether the request came to the service, and not in a file
   */
  static boolean observe(OwnerFolder folder, Admitted admitted, boolean online) throws IOException {
    Optional<LedgerReport> report = admitted.request.ledger();
    LedgerStore store = new FolderLedgerStore(folder, admitted.state);
    if (report.isEmpty() || store.setting().mode() == Mode.OFF) {
      return false;
    }
    String replica = admitted.replica.name();
    long serial = admitted.request.holding().serial();
    Optional<Seen> seen = new LedgerSightings(store).record(replica, serial, report.get(), online);
    return seen.isPresent()
        && !Standby.is(folder)
        && Fork.of(folder, admitted.history).isEmpty()
        && decide(store, replica, seen.get());
  }

  /** Acts on a report that has been recorded, and returns whether the setting has changed. */
  static boolean decide(LedgerStore store, String replica, Seen seen) throws IOException {
    Generations next = new Generations(store, replica, seen);
    return (seen.isCandidate(store.setting()) && next.found()) || next.endIfOutdated();
  }

  private boolean found() throws IOException {
    LedgerSetting ledger = store.setting();
    Statement statement = seen.statement();
    if (ledger.mode() == Mode.ENABLING) {
      // A replica that still served without the ledger would change the tree that is being taken.
      return statement.generation().equals(Statement.NO_GENERATION)
          && others().stream().noneMatch(it -> it.serial() > 0 && it.serial() < ledger.since())
          && offer.found(
              store, false, "ledger: take the tree as it stands" + LedgerStart.hint(statement));
    }
    if (offer.losesCommits()) {
      return false;
    }
    if (statement.clean()) {
      return succeed(false, "ledger: go on after a clean stop");
    }
    // One follower can call itself a candidate while the others serve.
    List<Contact> others = others();
    long idle = 1 + others.stream().filter(it -> !it.serves()).count();
    if (2 * idle <= others.size() + 1) {
      return false;
    }
    Founding founding = ledger.inForce();
    if (!founding.witnesses().isEmpty()) {
      new Witness(store).close(founding.number(), founding.generation());
      if (new WitnessRoll(store).provesWhole(founding, statement)) {
        return succeed(false, "ledger: go on after a crash, proved whole");
      }
    }
    // Writes may be lost here, so it is not enough that the others are out of touch, or that
    // replicas without a seat are idle.
    long seats = statement.seats().stream().distinct().count();
    return ledger.afterCrash() == AfterCrash.TRUST_HOSTS
        && 2 * idle > seats
        && 2 * others.stream().filter(Contact::serves).count() <= seats
        && seen.hasLasted(GRACE)
        && succeed(true, "ledger: recover on the hosts' word");
  }

  private boolean succeed(boolean recovered, String why) throws IOException {
    return !new Inheritance(store).isInDoubt() && offer.found(store, recovered, why);
  }

  /**
   * A generation keeps its witnesses for life, so that a recovery knows whom to ask. To get others,
   * or to go on once nobody can write in it, the hosts must end it.
   */
  private boolean endIfOutdated() throws IOException {
    LedgerSetting ledger = store.setting();
    Founding founding = ledger.inForce();
    if (!seen.online()
        || !ledger.governs(seen.statement())
        || offer.highest().isNewsTo(ledger)
        || founding.ending()) {
      return false;
    }
    Optional<String> why = whyOutdated(founding);
    return why.isPresent()
        && !hasCandidate()
        && store.change(
            "ledger: end generation %d, since %s".formatted(founding.number(), why.get()),
            (locked, serial) ->
                locked.setting().equals(ledger) ? ledger.ending() : locked.setting());
  }

  private Optional<String> whyOutdated(Founding founding) throws IOException {
    if (new WitnessRoll(store).isClosed(founding)) {
      return Optional.of("a witness has closed it");
    } else if (seen.statement().cutoff() > store.serial()) {
      return Optional.of("its cutoff lets no bundle write");
    } else if (new Inheritance(store).awaitsNonce()) {
      return Optional.empty(); // An end before that nonce would take a person.
    } else if (!offer.witnesses(store).equals(founding.witnesses()) && store.allUpgraded()) {
      return Optional.of("the next is to have other witnesses");
    }
    return Optional.empty();
  }

  /** If so, the generation is at its end already, and a change would lapse a person's decision. */
  private boolean hasCandidate() throws IOException {
    return new LedgerSightings(store)
        .candidate()
        .filter(it -> store.now() - it.getValue().at() < LATELY.toMillis())
        .isPresent();
  }

  /** The other replicas that have been in touch lately. */
  private List<Contact> others() throws IOException {
    List<Contact> others = new ArrayList<>();
    for (String other : store.replicas()) {
      Contact contact = store.contact(other);
      if (!other.equals(replica) && store.now() - contact.at() < LATELY.toMillis()) {
        others.add(contact);
      }
    }
    return others;
  }
}

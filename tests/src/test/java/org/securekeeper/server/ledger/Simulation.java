package org.securekeeper.server.ledger;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.SimulatedOwner;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;

/**
 * One bad day of an honest cluster, which its seed decides. Beside the {@link Chronicle}'s safety
 * it checks one rule: the cluster needs a person, or asks for one, only if most of its voters lost
 * their ledgers without warning, and with a witness or a standing order never.
 */
final class Simulation implements AutoCloseable {
  /** Each member's weight. An observer has 0. */
  private static final long[][] ENSEMBLES = {
    {1},
    {1, 1},
    {1, 1, 1},
    {1, 1, 1},
    {1, 1, 1},
    {1, 1, 1},
    {1, 1, 1},
    {1, 1, 1},
    {1, 1, 3},
    {1, 1, 1, 0},
    {1, 1, 1, 1},
    {1, 1, 1, 1, 1}
  };

  /** In milliseconds. Longer than any wait of a replica's or the owner's. */
  private static final long PATIENCE = 60_000;

  /** Long enough for the owner to have heard what each replica last said. */
  private static final long BEFORE_A_PERSON_ACTS = 6_000;

  final Random random;
  final Chronicle chronicle = new Chronicle();
  final List<SimulatedReplica> replicas = new ArrayList<>();
  final List<SimulatedOwner> witnesses = new ArrayList<>();
  final SimulatedOwner owner;
  final boolean syncsFromLogFiles;
  final boolean allReachTheOwner;
  long now = 1_000_000;
  long epoch;
  long lastSession;

  /** Whether anything has happened in this round. If not, the clock skips ahead. */
  boolean isBusy;

  /** What the day has come to, for the test to see that the seeds reach it. */
  final Set<String> reached = new HashSet<>();

  private final List<Supplier<String>> story = new ArrayList<>();
  private final AfterCrash afterCrash;
  private final long roundMillis;
  private final boolean makesHoles;

  /** The voters that have lost a ledger without warning, and have had no seat since. */
  private final Set<Long> lost = new HashSet<>();

  private final Set<UUID> lostLedgers = new HashSet<>();
  private long generation;

  Simulation(long seed) throws Exception {
    random = new Random(new SplittableRandom(seed).nextLong());
    long[] ensemble = ENSEMBLES[random.nextInt(ENSEMBLES.length)];
    afterCrash =
        chance(2) ? AfterCrash.ASK : chance(3) ? AfterCrash.TRUST_HOSTS : AfterCrash.WITNESS;
    syncsFromLogFiles = chance(2);
    allReachTheOwner = chance(2);
    roundMillis = chance(4) ? 300 : 50;
    makesHoles = seed % 10 == 9;
    Map<Long, Long> weights = new HashMap<>();
    for (int i = 0; i < ensemble.length; i++) {
      weights.put(ensemble.length == 1 ? 0 : i + 1L, ensemble[i]);
    }
    List<String> names = weights.keySet().stream().map(id -> "replica-" + id).toList();
    owner = new SimulatedOwner(names, afterCrash, () -> now);
    if (afterCrash == AfterCrash.WITNESS) {
      witnesses.add(owner);
      if (chance(3)) {
        witnesses.add(new SimulatedOwner(names, afterCrash, () -> now));
      }
    }
    for (long id : weights.keySet()) {
      replicas.add(new SimulatedReplica(Voters.weighing(id, weights), this));
    }
    note("weights %s, %s, %d witnesses".formatted(weights, afterCrash, witnesses.size()));
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  void play() throws IOException {
    replicas.forEach(SimulatedReplica::start);
    if (chance(8)) {
      rounds(random.nextInt(12));
    } else {
      mend();
      if (chance(4)) {
        loseAMinority();
      } else if (chance(150)) {
        fireWatches();
      } else if (chance(400) && replicas.size() == 3) {
        fallFarBehind();
      } else if (makesHoles) {
        restartEachUnheard();
      }
    }
    for (int faults = 2 + random.nextInt(9); faults > 0; faults--) {
      inject();
      goOn();
    }
    mend();
  }

  boolean chance(int oneIn) {
    return random.nextInt(oneIn) == 0;
  }

  void note(String event) {
    long at = now;
    story.add(() -> at + " " + event);
  }

  String story() {
    return story.stream().map(Supplier::get).collect(Collectors.joining("\n"));
  }

  void lose(SimulatedReplica replica, UUID ledger) {
    lost.add(replica.id);
    lostLedgers.add(ledger);
  }

  /** Checks what a replica says, whenever that changes. */
  void observe(SimulatedReplica replica, Steward.Ready ready) {
    Statement statement = ready.hello().statement();
    String refusal = ready.standing().refusal();
    if (statement != null) {
      chronicle.stated(statement);
    }
    long at = now;
    story.add(() -> at + "   " + replica + " " + describe(ready));
    if (refusal == null && replica.zooKeeper.term != null && statement != null) {
      chronicle.serves(statement.number(), replica.zooKeeper.sessions());
    } else if (asksForAPerson(replica)) {
      require(mayNeedAPerson(), replica + " asks for a recovery that is not needed");
    }
  }

  @Override
  public void close() {
    replicas.forEach(SimulatedReplica::exit);
  }

  private void inject() throws IOException {
    SimulatedReplica any = replicas.get(random.nextInt(replicas.size()));
    SimulatedReplica leader = first(it -> it.zooKeeper.leads(), any);
    SimulatedReplica down = first(it -> !it.isUp(), any);
    switch (random.nextInt(25)) {
      case 0, 1, 2 -> any.halt();
      case 3 -> any.crash();
      case 4 -> leader.crash();
      case 5, 6 -> restart(List.of(any), SimulatedReplica::halt);
      case 7, 8 -> restart(List.of(chance(2) ? any : leader), SimulatedReplica::crash);
      case 9, 10 -> restart(replicas, SimulatedReplica::halt);
      case 11 -> restart(some(), SimulatedReplica::crash);
      case 12 -> some().forEach(SimulatedReplica::halt);
      case 13, 14, 15 -> down.start();
      case 16 -> {
        any.isPaused = any.runs();
        note(any + (any.isPaused ? " is paused" : " is not paused"));
      }
      case 17 -> {
        replicas.forEach(it -> it.side = chance(3) ? 1 : 0);
        note("the sides are " + replicas.stream().map(it -> it.side).toList());
      }
      case 18 -> {
        List<SimulatedReplica> full = chance(2) ? replicas : some();
        full.forEach(it -> it.disk.isFull = true);
        note("the disks of " + full + " are full");
      }
      case 19, 20 -> {
        SimulatedOwner service = witnesses.size() > 1 && chance(2) ? witnesses.get(1) : owner;
        service.isUp = !service.isUp;
        note(
            (service == owner ? "the service" : "the standby")
                + (service.isUp ? " is up" : " is down"));
      }
      case 21 -> {
        if (any.runs()) {
          note(any + "'s enclave dies");
          any.loseLedger();
        }
      }
      case 23 -> {
        any.isDeaf = true;
        note(any + " hears no other ledger");
      }
      case 22 -> mendNetworkAndDisks();
      default -> {
        if (mayNeedAPerson() && replicas.stream().anyMatch(this::asksForAPerson)) {
          recover(false);
        }
      }
    }
  }

  private void restart(List<SimulatedReplica> victims, Consumer<SimulatedReplica> end)
      throws IOException {
    for (SimulatedReplica victim : victims) {
      end.accept(victim);
      rounds(chance(4) ? 1 : 0);
    }
    rounds(chance(2) ? 0 : random.nextInt(4));
    for (SimulatedReplica victim : victims) {
      victim.start();
      rounds(chance(4) ? random.nextInt(4) : 0);
    }
  }

  /**
   * Lets the next fault come at once, in the midst of the mending, just after it, or much later.
   */
  private void goOn() throws IOException {
    switch (random.nextInt(6)) {
      case 0 -> rounds(random.nextInt(3));
      case 1 -> rounds(random.nextInt(12));
      case 2 -> {
        long before = generation;
        runUntil(() -> generation != before || !isBusy, 3_000);
        rounds(random.nextInt(3));
      }
      case 3 -> runUntil(() -> false, 6_000);
      default -> {
        rounds(2);
        runUntil(() -> !isBusy, 3_000);
      }
    }
  }

  /** Whatever minority of the weight goes away, the others serve with no owner. */
  private void loseAMinority() throws IOException {
    List<SimulatedReplica> gone = some();
    List<SimulatedReplica> rest = replicas.stream().filter(it -> !gone.contains(it)).toList();
    if (isMost(rest::contains)) {
      owner.isUp = !witnesses.isEmpty();
      gone.forEach(chance(2) ? SimulatedReplica::halt : SimulatedReplica::crash);
      require(allWrite(rest), "a majority does not serve without " + gone);
      reached.add("a minority gone");
    }
  }

  private void fireWatches() throws IOException {
    SimulatedClient client = replicas.get(0).client;
    runUntil(client::isIdle, PATIENCE);
    client.write(true);
    runUntil(client::isIdle, PATIENCE);
    require(client.missingEvents == 0, "watchers have lost their events");
    reached.add("a full ledger");
  }

  /** More is committed than a ledger can hold while it hears of no commit. */
  private void fallFarBehind() throws IOException {
    SimulatedReplica late = first(it -> !it.zooKeeper.leads() && it.id < 3, replicas.get(0));
    UUID seat = late.standing.statement().ledger();
    byte[] large = new byte[1 << 20];
    late.isDeaf = true;
    for (int i = 0; i < 66; i++) {
      late.zooKeeper.leader().submit(0, SimulatedZooKeeper.RECORD, large);
      rounds(i % 8 == 0 ? 3 : 0);
    }
    rounds(3);
    mend();
    require(seat.equals(late.standing.statement().ledger()), "a late ledger was thrown away");
    reached.add("a late ledger");
  }

  /** Each comes back to a snapshot, and its ledger can import no state from after that. */
  private void restartEachUnheard() throws IOException {
    replicas.forEach(it -> it.isDeaf = true);
    note("no ledger hears another");
    for (SimulatedReplica away : replicas) {
      if (chance(3)) {
        away.crash();
      } else {
        away.halt();
      }
      runUntil(() -> !isBusy, 3_000);
      SimulatedZooKeeper.Reign reign = first(it -> it.zooKeeper.leads(), away).zooKeeper.leader();
      for (int marks = reign == null ? 0 : random.nextInt(16); marks > 0; marks--) {
        reign.mark();
      }
      rounds(2);
      away.start();
      runUntil(() -> away.zooKeeper.term != null, 3_000);
    }
  }

  /**
   * Ends every fault. The cluster must then serve, after a person's word only if it may need one.
   */
  private void mend() throws IOException {
    mendNetworkAndDisks();
    owner.isUp = true;
    witnesses.forEach(witness -> witness.isUp = true);
    replicas.forEach(SimulatedReplica::start);
    for (int recoveries = 0; !allWrite(replicas); recoveries++) {
      require(mayNeedAPerson(), "an honest cluster is stuck");
      require(replicas.stream().anyMatch(this::asksForAPerson), "nobody says what to do");
      require(recoveries < 2 && recover(recoveries > 0), "a person cannot help");
    }
  }

  private void mendNetworkAndDisks() {
    note("the network and the disks are mended");
    for (SimulatedReplica replica : replicas) {
      replica.isPaused = false;
      replica.side = 0;
      replica.isDeaf = false;
      replica.disk.isFull = false;
    }
  }

  /** Whether each of these acknowledges a new write, before one of them asks for a person. */
  private boolean allWrite(List<SimulatedReplica> expected) throws IOException {
    expected.forEach(it -> it.client.acknowledged = 0);
    Predicate<SimulatedReplica> done =
        it -> it.serves() && it.client.acknowledged > 0 && it.founding.number() == generation;
    long end = now + PATIENCE;
    long askingSince = now;
    while (!expected.stream().allMatch(done)) {
      askingSince = expected.stream().allMatch(this::asksForAPerson) ? askingSince : now;
      if (now > end || now - askingSince > BEFORE_A_PERSON_ACTS) {
        return false;
      }
      expected.stream().filter(done.negate()).forEach(it -> it.client.write(false));
      round();
    }
    return true;
  }

  private boolean recover(boolean acceptLoss) throws IOException {
    boolean done = owner.recover(acceptLoss);
    note("a person runs recover, which " + (done ? "succeeds" : "refuses"));
    if (done) {
      reached.add("a person's recovery");
      noteFounding(true);
      rounds(1);
    }
    return done;
  }

  private boolean mayNeedAPerson() {
    return afterCrash == AfterCrash.ASK && isMost(it -> lost.contains(it.id));
  }

  private boolean asksForAPerson(SimulatedReplica replica) {
    String refusal = replica.standing.under(replica.founding).refusal();
    return replica.founding.number() == generation
        && refusal != null
        && refusal.contains("recover'");
  }

  private void runUntil(BooleanSupplier done, long millis) throws IOException {
    long end = now + millis;
    do {
      round();
    } while (now < end && !done.getAsBoolean());
  }

  private void rounds(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      round();
    }
  }

  private void round() throws IOException {
    now += isBusy ? roundMillis : 900;
    isBusy = false;
    SimulatedReplica any = replicas.get(random.nextInt(replicas.size()));
    if (any.runs()) {
      work(any);
    }
    for (SimulatedReplica replica : replicas) {
      if (replica.runs()) {
        replica.zooKeeper.step();
      }
    }
    for (SimulatedReplica replica : replicas) {
      if (replica.runs()) {
        replica.step();
        replica.client.step();
        replica.talkToOwner();
        noteFounding(false);
      }
    }
    lost.removeIf(id -> hasASeat(first(it -> it.id == id, any)));
  }

  /** ZooKeeper expires sessions and takes snapshots whether or not the ledger is in service. */
  private void work(SimulatedReplica replica) {
    if (chance(8)) {
      replica.client.write(false);
    } else if (chance(30)) {
      replica.zooKeeper.snapshot();
    } else if (chance(20) && replica.zooKeeper.leader() != null) {
      replica.zooKeeper.sessions().stream()
          .findFirst()
          .ifPresent(
              oldest ->
                  replica.zooKeeper.leader().submit(oldest, SimulatedZooKeeper.DEATH, new byte[0]));
    }
  }

  private void noteFounding(boolean byAPerson) {
    Founding founding = owner.founding();
    if (founding.number() != generation) {
      generation = founding.number();
      note(
          "generation %d starts at %d, %s"
              .formatted(generation, founding.height(), seats(founding.seats())));
      require(
          byAPerson || !founding.recovered() || afterCrash == AfterCrash.TRUST_HOSTS,
          "the service recovers unasked");
      reached.add(
          byAPerson
              ? "a founding"
              : afterCrash
                  + (isMost(it -> lost.contains(it.id)) ? " after a crash" : " after a stop"));
      chronicle.founded(founding, byAPerson);
      lost.removeIf(
          id ->
              founding.seats().stream()
                  .noneMatch(it -> it.server() == id && lostLedgers.contains(it.ledger())));
    }
  }

  /** Whether it serves on a seat that most voters know to be committed. */
  private boolean hasASeat(SimulatedReplica replica) {
    Statement own = replica.standing.statement();
    return replica.serves()
        && !lostLedgers.contains(own.ledger())
        && own.number() == generation
        && isMost(
            it ->
                it.serves()
                    && !it.disk.isFull
                    && Seating.holds(it.standing.statement().seats(), own.ledger()));
  }

  private boolean isMost(Predicate<SimulatedReplica> counts) {
    return replicas
        .get(0)
        .voters
        .areMost(id -> replicas.stream().anyMatch(it -> it.id == id && counts.test(it)));
  }

  private List<SimulatedReplica> some() {
    return replicas.stream().filter(it -> !chance(3)).toList();
  }

  private SimulatedReplica first(Predicate<SimulatedReplica> fits, SimulatedReplica otherwise) {
    return replicas.stream().filter(fits).findFirst().orElse(otherwise);
  }

  private static String describe(Steward.Ready ready) {
    Statement it = ready.hello().statement();
    String state =
        it == null
            ? "has no state"
            : "%.4s is in %d at %d/%d (%x)%s, %s"
                .formatted(
                    it.ledger(),
                    it.number(),
                    it.committed().height(),
                    it.head().height(),
                    it.head().zxid(),
                    it.clean() ? " clean" : "",
                    seats(it.seats()));
    return state + ", " + ready.standing().report().state() + ": " + ready.standing().refusal();
  }

  private static List<String> seats(List<Statement.Seat> seats) {
    return seats.stream().map(seat -> "%.4s".formatted(seat.ledger())).toList();
  }
}

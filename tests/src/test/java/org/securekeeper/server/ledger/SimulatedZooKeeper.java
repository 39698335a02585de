package org.securekeeper.server.ledger;

import static org.apache.zookeeper.server.util.ZxidUtils.makeZxid;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * One server's ZooKeeper, as far as a ledger can tell: terms, the log, snapshots, and the ways in
 * which a follower catches up. It follows Leader, LearnerHandler and Learner of ZooKeeper 3.9. Its
 * tree is only a set of sessions.
 */
final class SimulatedZooKeeper {
  static final int BIRTH = 1;
  static final int DEATH = 2;
  static final int RECORD = 4;

  /** How long a server takes to give up a silent peer. */
  private static final long SYNC_LIMIT = 1_000;

  /** Stands for the 500 transactions that a server keeps in memory for its followers. */
  private static final int COMMITTED_LOG = 6;

  private final SimulatedReplica replica;
  private final Simulation world;
  private final SimulatedDisk disk;

  /** All that its snapshots and log lead to. The tree has the first {@link #applied}. */
  private final List<Entry> history = new ArrayList<>();

  private int applied;
  private int inMemoryFrom;
  private long lastProcessed;
  private long heardAt;
  private Reign reign;
  Term term;

  SimulatedZooKeeper(SimulatedReplica replica, Simulation world) {
    this.replica = replica;
    this.world = world;
    this.disk = replica.disk;
  }

  /** What a start or a TRUNC does: it applies the whole log, committed or not. */
  void load() {
    applied = history.size();
    lastProcessed = Math.max(lastLogged(), disk.snapshots.last());
    inMemoryFrom = (int) history.stream().filter(it -> it.zxid() <= disk.snapshots.last()).count();
    replica.journal.restartAt(lastProcessed);
  }

  void exit() {
    reign = null;
    term = null;
  }

  boolean leads() {
    return reign != null && reign.leader == this;
  }

  Set<Long> sessions() {
    Set<Long> sessions = new LinkedHashSet<>();
    for (Entry entry : history.subList(0, applied)) {
      ByteBuffer fields = ByteBuffer.wrap(entry.bytes());
      if (fields.getInt(24) == BIRTH) {
        sessions.add(fields.getLong(16));
      } else if (fields.getInt(24) == DEATH) {
        sessions.remove(fields.getLong(16));
      }
    }
    return sessions;
  }

  /** The leader of this server's term, if a request would reach it. */
  Reign leader() {
    return reign != null && reign.has(this) ? reign : null;
  }

  void snapshot() {
    if (disk.isFull) {
      replica.halt();
    } else if (term != null) {
      disk.snapshots.add(lastProcessed);
    }
  }

  void step() throws IOException {
    if (reign == null) {
      seekLeader();
    } else if (reign.has(this) && (!leads() || reign.hasQuorum())) {
      heardAt = world.now;
    } else if (reign.leader.reign != reign || world.now - heardAt > SYNC_LIMIT) {
      endTerm();
    }
    if (leads()) {
      reign.broadcast();
    }
    if (reign != null && reign.has(this) && (leads() || !world.chance(6))) {
      applyUpTo(Math.min(reign.committed, history.size()));
    }
    world.isBusy |= reign != null && reign.has(this) && applied < reign.committed;
  }

  private void endTerm() {
    world.note(replica + " ends its term");
    exit();
    replica.journal.endTerm();
    applyUpTo(history.size());
  }

  private void applyUpTo(int count) {
    while (applied < count) {
      Entry entry = history.get(applied++);
      lastProcessed = entry.zxid();
      inMemoryFrom = Math.max(inMemoryFrom, applied - COMMITTED_LOG);
      replica.journal.add(entry.zxid(), () -> entry);
      replica.client.applied(entry);
      world.isBusy = true;
    }
  }

  private void seekLeader() throws IOException {
    List<SimulatedZooKeeper> looking = new ArrayList<>();
    for (SimulatedReplica peer : world.replicas) {
      SimulatedZooKeeper other = peer.zooKeeper;
      if (replica.reaches(peer) && other.leads() && other.reign.hasQuorum()) {
        join(other.reign);
        return;
      } else if (replica.reaches(peer) && other.reign == null && peer.votes()) {
        looking.add(other);
      }
    }
    if (replica.votes() && isQuorum(looking)) {
      world.isBusy = true;
      // The others are late, and find a leader whose tree is at the start of its epoch.
      Collections.shuffle(looking, world.random);
      while (world.chance(2) && isQuorum(looking.subList(1, looking.size()))) {
        looking.remove(0);
      }
      elect(looking);
    }
  }

  private void elect(List<SimulatedZooKeeper> voters) throws IOException {
    for (SimulatedZooKeeper voter : voters) {
      if (voter.disk.isFull) {
        voter.replica.halt(); // It cannot write acceptedEpoch.
        return;
      }
    }
    SimulatedZooKeeper leader =
        Collections.max(
            voters,
            Comparator.<SimulatedZooKeeper>comparingLong(it -> it.disk.epoch)
                .thenComparingLong(it -> it.lastProcessed)
                .thenComparingLong(it -> it.replica.id));
    boolean standalone = world.replicas.size() == 1;
    long zxid = standalone ? leader.lastProcessed : makeZxid(++world.epoch, 0);
    world.note(leader.replica + " leads from " + Long.toHexString(zxid));
    leader.disk.snapshots.add(leader.lastProcessed);
    Reign next = new Reign(leader, zxid);
    leader.history.forEach(world.chronicle::committed);
    leader.begin(next);
    for (SimulatedZooKeeper voter : voters) {
      if (voter != leader) {
        voter.catchUp(leader);
        voter.begin(next);
      }
    }
    leader.lastProcessed = zxid;
  }

  private void join(Reign found) throws IOException {
    world.isBusy = true;
    if (disk.isFull) {
      if (needsSnapshot(found.leader)) {
        disk.isFull = false; // There is room for the note, and none for the snapshot.
        Jump.note(disk, found.leader.lastProcessed);
        disk.isFull = true;
      }
      replica.halt();
    } else if (!world.chance(3)) {
      catchUp(found.leader);
      begin(found);
    }
  }

  private void begin(Reign joined) {
    reign = joined;
    joined.members.add(this);
    disk.epoch = world.epoch;
    heardAt = world.now;
    replica.journal.beginTerm();
    term = new Term(leads() ? joined : null);
  }

  private void catchUp(SimulatedZooKeeper leader) throws IOException {
    List<Entry> goal = leader.history.subList(0, leader.applied);
    if (needsSnapshot(leader)) {
      world.note(replica + " gets the snapshot " + Long.toHexString(leader.lastProcessed));
      history.clear();
      history.addAll(goal);
      applied = goal.size();
      inMemoryFrom = applied;
      lastProcessed = leader.lastProcessed;
      replica.journal.restartAt(lastProcessed);
      Jump.note(disk, lastProcessed);
      disk.snapshots.add(lastProcessed);
      return;
    }
    if (history.size() > goal.size()) {
      world.note(replica + " truncates its log");
      history.subList(goal.size(), history.size()).clear();
      disk.log.tailMap(lastLogged(), false).clear();
      load();
    }
    goal.subList(history.size(), goal.size()).forEach(this::log);
    applyUpTo(history.size());
  }

  /** As LearnerHandler.syncFollower decides. */
  private boolean needsSnapshot(SimulatedZooKeeper leader) {
    List<Entry> goal = leader.history.subList(0, leader.applied);
    List<Entry> inMemory = goal.subList(leader.inMemoryFrom, goal.size());
    long min = inMemory.isEmpty() ? leader.lastProcessed : inMemory.get(0).zxid();
    long max = inMemory.isEmpty() ? leader.lastProcessed : goal.get(goal.size() - 1).zxid();
    boolean opensAnEpoch = Journal.opensAnEpoch(lastProcessed);
    if (lastProcessed == leader.lastProcessed || (lastProcessed > max && !opensAnEpoch)) {
      return false;
    }
    boolean isPrefix =
        applied <= goal.size()
            && (applied == 0 || goal.get(applied - 1).equals(history.get(applied - 1)));
    boolean fromLogFiles =
        world.syncsFromLogFiles
            && isPrefix
            && leader.disk.log.containsKey(lastProcessed)
            && goal.stream().skip(applied).allMatch(it -> leader.disk.log.containsKey(it.zxid()));
    return !isPrefix || lastProcessed > max || (lastProcessed < min && !fromLogFiles);
  }

  private void log(Entry entry) {
    history.add(entry);
    disk.log.put(entry.zxid(), entry);
  }

  private long lastLogged() {
    return history.isEmpty() ? 0 : history.get(history.size() - 1).zxid();
  }

  private boolean isQuorum(List<SimulatedZooKeeper> servers) {
    return replica.voters.areMost(id -> servers.stream().anyMatch(it -> it.replica.id == id));
  }

  /** One leader's term. It admits writes as {@link TicketProcessor} does. */
  static final class Reign implements Term.Leader {
    private final SimulatedZooKeeper leader;
    private final Set<SimulatedZooKeeper> members = new LinkedHashSet<>();
    private final Queue<Entry> prepared = new ArrayDeque<>();
    private long lastGiven;
    private int committed;
    private boolean shut;
    private long shutAt;

    private Reign(SimulatedZooKeeper leader, long zxid) {
      this.leader = leader;
      lastGiven = zxid;
      committed = leader.history.size();
    }

    Entry submit(long session, int kind, byte[] rest) {
      FieldWriter entry = new FieldWriter().i64(++lastGiven).i64(leader.world.now).i64(session);
      Entry made = new Entry(entry.i32(kind).raw(rest).toBytes());
      prepared.add(made);
      leader.world.isBusy = true;
      return made;
    }

    boolean admits(long generation) {
      return !shut && leader.replica.founding.number() == generation;
    }

    @Override
    public boolean isServing() {
      return true;
    }

    @Override
    public boolean shut(Journal journal) {
      shutAt = shut ? shutAt : lastGiven;
      shut = true;
      return journal.last() >= shutAt || Journal.opensAnEpoch(shutAt);
    }

    @Override
    public void open(long cutoff) {
      shut = false;
    }

    @Override
    public void mark() {
      submit(0, RECORD, LogRecord.ofMark());
    }

    @Override
    public void propose(long cutoff, List<Seat> seats) {
      submit(0, RECORD, LogRecord.ofSeats(cutoff, seats));
    }

    @Override
    public void endSessions() {
      leader.sessions().forEach(session -> submit(session, DEATH, new byte[0]));
    }

    @Override
    public void plant(LedgerEnclave ledger, Journal journal) {
      FieldWriter call = new FieldWriter().i64(journal.last()).i32(1);
      ledger.call(Op.PLANT, call.list(leader.sessions(), FieldWriter::i64).i32(0).toBytes());
    }

    private boolean has(SimulatedZooKeeper server) {
      return server.reign == this && leader.reign == this && server.replica.reaches(leader.replica);
    }

    private boolean hasQuorum() {
      return leader.isQuorum(members.stream().filter(this::has).toList());
    }

    /** Now and then a proposal is logged a round before it commits, so that a fault can cut in. */
    private void broadcast() {
      if (prepared.isEmpty() && members.stream().allMatch(this::isLevel)) {
        return;
      }
      List<Entry> proposed = new ArrayList<>(leader.history);
      proposed.addAll(prepared);
      prepared.clear();
      List<SimulatedZooKeeper> acknowledged = new ArrayList<>();
      for (SimulatedZooKeeper member : members) {
        if (has(member) && member.history.size() < proposed.size() && member.disk.isFull) {
          member.replica.halt();
        } else if (has(member)) {
          proposed.subList(member.history.size(), proposed.size()).forEach(member::log);
          acknowledged.add(member);
        }
      }
      if (leader.reign == this && leader.isQuorum(acknowledged)) {
        leader.world.isBusy = true;
        if (!leader.world.chance(5)) {
          committed = proposed.size();
          proposed.forEach(leader.world.chronicle::committed);
        }
      }
    }

    private boolean isLevel(SimulatedZooKeeper member) {
      return !has(member)
          || (member.history.size() == committed && committed == leader.history.size());
    }
  }
}

package org.securekeeper.server.ledger;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.securekeeper.admin.owner.SimulatedBundles;
import org.securekeeper.admin.owner.SimulatedOwner;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;

/** A replica's process: the real {@link Steward} and enclave, with all around them simulated. */
final class SimulatedReplica implements Steward.Host {
  /** As in {@link Peers}. */
  private static final long SILENCE = 3_000;

  private static final long BETWEEN_REPORTS = 3_000;

  @SuppressWarnings("ArrayRecordComponent")
  private record Link(Hello hello, byte[] endorsement, long heardAt) {}

  final long id;
  final Voters voters;
  final SimulatedDisk disk = new SimulatedDisk();
  final SimulatedZooKeeper zooKeeper;
  final SimulatedClient client;
  private final Simulation world;
  private final EnclaveFactory enclaves = new EnclaveFactory(Backend.SOFTWARE, 0);
  private final List<LedgerEnclave> ledgers = new ArrayList<>();
  private final Map<Long, Link> links = new TreeMap<>();
  private final Map<SimulatedOwner, byte[]> notes = new LinkedHashMap<>();

  Founding founding;
  Journal journal;
  Standing standing = Standing.STARTING;
  boolean isPaused;
  int side;

  /** Whether its ledger's links are down, while ZooKeeper's are up. */
  boolean isDeaf;

  private Steward steward;
  private Hello hello;
  private long serial;
  private byte[] lastSeen;
  private long reportAt;

  SimulatedReplica(Voters voters, Simulation world) {
    this.id = voters.self();
    this.voters = voters;
    this.world = world;
    zooKeeper = new SimulatedZooKeeper(this, world);
    client = new SimulatedClient(this, world);
    takeBundle();
  }

  boolean isUp() {
    return steward != null;
  }

  boolean runs() {
    return isUp() && !isPaused;
  }

  boolean votes() {
    return voters.votes(id);
  }

  boolean reaches(SimulatedReplica peer) {
    return runs() && peer.runs() && side == peer.side;
  }

  boolean serves() {
    return runs() && zooKeeper.term != null && standing.under(founding).refusal() == null;
  }

  /** A server refuses to start on a full disk. */
  void start() {
    if (!isUp() && !disk.isFull) {
      world.note(this + " starts");
      if (world.chance(4)) {
        disk.purge();
      }
      journal = new Journal(() -> true, () -> {});
      steward = new Steward(this, journal, new Shelf(disk));
      lastSeen = new byte[0];
      zooKeeper.load();
      step();
    }
  }

  /** SIGTERM, or the exit that a full disk forces. */
  void halt() {
    if (isUp()) {
      world.note(this + " stops");
      isPaused = false;
      hello = steward.stop(id, serial, founding);
      world.replicas.forEach(peer -> peer.listenTo(this));
      exit();
    }
  }

  void crash() {
    if (isUp()) {
      world.note(this + " crashes");
      loseLedger();
      exit();
    }
  }

  void loseLedger() {
    world.lose(this, hello.ledger());
    ledgers.forEach(LedgerEnclave::close);
    ledgers.clear();
  }

  void exit() {
    ledgers.forEach(LedgerEnclave::close);
    ledgers.clear();
    links.clear();
    notes.clear();
    steward = null;
    isPaused = false;
    standing = Standing.STARTING;
    zooKeeper.exit();
  }

  void step() {
    List<Hello> inTouch = new ArrayList<>();
    List<byte[]> resignations = new ArrayList<>();
    List<Feed.Heard> repeated = new ArrayList<>(List.of(new Feed.Heard(Feed.STATEMENT, lastSeen)));
    for (SimulatedReplica peer : world.replicas) {
      if (peer.hello != null && !(world.isBusy && world.chance(8))) {
        listenTo(peer);
      }
      Link link = links.get(peer.id);
      if (link != null) {
        boolean closed = !peer.isUp() && side == peer.side;
        if (!closed && world.now - link.heardAt < SILENCE) {
          inTouch.add(link.hello);
        }
        resignations.addAll(link.hello.resignations());
        repeated.add(new Feed.Heard(Feed.ENDORSEMENT, link.endorsement));
      }
    }
    Steward.Ready ready =
        steward.tick(
            new Steward.Input(
                world.now,
                founding,
                serial,
                voters,
                zooKeeper.term,
                inTouch,
                resignations,
                repeated));
    Standing last = standing;
    standing = ready.standing();
    boolean news =
        standing.isNewsAfter(last) || !Objects.equals(standing.refusal(), last.refusal());
    if (news || hello == null || !isSame(ready.hello(), hello)) {
      world.isBusy = true;
      world.observe(this, ready);
    }
    reportAt = news ? 0 : reportAt;
    hello = ready.hello();
  }

  /** A new bundle comes with a later request than the one that caused it. */
  void talkToOwner() throws IOException {
    boolean reaches = side == 0 || world.allReachTheOwner;
    boolean beat = world.now >= reportAt;
    LedgerReport report = standing.under(founding).report();
    if (beat) {
      reportAt = world.now + (serves() ? BETWEEN_REPORTS : BETWEEN_REPORTS / 3);
    }
    Feed feed = steward.feed();
    boolean waits = feed != null && feed.hasQuestions();
    for (SimulatedOwner witness : world.witnesses) {
      if (!reaches || !witness.isUp) {
        notes.remove(witness);
      } else if (beat || waits) {
        notes.remove(witness);
        byte[] note =
            witness.witness(report.statement(), beat ? List.copyOf(notes.values()) : List.of());
        notes.put(witness, note);
        if (feed != null) {
          feed.hear(Feed.NOTE, note);
        }
      }
    }
    if (reaches && world.owner.isUp && serial < world.owner.serial()) {
      world.isBusy = true;
      if (world.chance(2)) {
        takeBundle();
      }
    } else if (reaches && world.owner.isUp && beat) {
      lastSeen = world.owner.hear(toString(), serial, report);
    }
  }

  @Override
  public LedgerEnclave newLedger() {
    LedgerEnclave ledger = new LedgerEnclave(enclaves.create());
    ledgers.add(ledger);
    return ledger;
  }

  /** The peer answers as {@link Publisher} does. */
  @Override
  public DataInputStream fetchExport(long server) throws IOException {
    SimulatedReplica peer = dial(server);
    Feed source = peer.steward.feed();
    if (source == null || peer.hello.statement() == null) {
      return peer.disk.open(Shelf.EXPORT);
    } else if (peer.disk.isFull || peer.ledgers.isEmpty()) {
      throw new IOException("The peer has hung up");
    }
    byte[] export = SimulatedDisk.bytesOf(out -> ExportFile.write(source, out));
    int length = world.chance(20) ? export.length - 1 : export.length;
    return new DataInputStream(new ByteArrayInputStream(export, 0, length));
  }

  @Override
  public Stretch.Log logOf(long server) {
    return (after, goal) -> {
      SimulatedDisk theirs = dial(server).disk;
      if (theirs.isFull) {
        throw new IOException("The peer has hung up");
      }
      Stretch stretch = Stretch.of(theirs, after, goal);
      if (!stretch.entries().isEmpty()) {
        world.reached.add("a peer's log");
      }
      return stretch;
    };
  }

  @Override
  public void onNewHead() {}

  @Override
  public String toString() {
    return "replica-" + id;
  }

  private SimulatedReplica dial(long server) throws IOException {
    SimulatedReplica peer = world.replicas.stream().filter(it -> it.id == server).findAny().get();
    if (!reaches(peer) || isDeaf) {
      throw new IOException("Connection refused");
    }
    return peer;
  }

  private void takeBundle() {
    founding = world.owner.founding();
    serial = world.owner.serial();
    reportAt = 0;
    enclaves.install(SimulatedBundles.sealed(founding), Holding.NOTHING, founding);
  }

  private void listenTo(SimulatedReplica peer) {
    if (peer != this && reaches(peer) && !isDeaf) {
      Feed feed = peer.steward.feed();
      Link last = links.get(peer.id);
      byte[] before = last == null ? new byte[0] : last.endorsement;
      byte[] endorsement = feed == null ? before : feed.progress().endorsement();
      links.put(peer.id, new Link(peer.hello, endorsement, world.now));
    }
  }

  private static boolean isSame(Hello one, Hello other) {
    return !one.isNewsAfter(other)
        && Arrays.equals(signed(one.statement()), signed(other.statement()));
  }

  private static byte[] signed(Statement statement) {
    return statement == null ? null : statement.signed();
  }
}

package org.securekeeper.server.ledger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.zookeeper.server.GuardedStorage;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.server.Members;
import org.apache.zookeeper.server.Rounds;
import org.apache.zookeeper.server.StockSettings;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.ledger.Feed.Heard;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerDate;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the rest of a replica sees of its ledger, and the thread, clock, disk and links of its
 * {@link Steward}. While the bundle has no ledger, nothing here runs.
 */
public final class Ledger implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);
  private static final SparingLog TROUBLE = new SparingLog(Ledger.class);
  private static final long REVIEW_MILLIS = 50;
  private static final int HEAP_IN_RESERVE = 4 << 20;

  /** What ZooKeeper counts in a tree that no client has written to. */
  private static final int BUILT_IN_NODES = 5;

  /**
   * What the ledger needs of its server.
   *
   * @param obstacle why this server cannot have the ledger, or null
   */
  public record Setup(Path dataDir, int maxNodes, @Nullable String obstacle) {}

  private final Setup setup;
  private final EnclaveFactory enclaves;
  private final ScheduledExecutorService thread;
  private final GuardedStorage storage;
  private final Disk disk;
  private final Publisher publisher;
  private final Journal journal;
  private final Pulses pulses = new Pulses();
  private final Steward steward;
  private final NoncePace nonces = new NoncePace();
  private final HookedDatabase database;

  /** Guards the steward, and may be held for the whole of an import. */
  private final Object reviewing = new Object();

  private volatile Members members = Members.ALONE;
  private volatile Runnable onChange = () -> {};
  private volatile @Nullable Term term;
  private volatile Standing standing = Standing.STARTING;
  private volatile byte[] lastSeen = new byte[0];
  private volatile Consumer<byte[]> witnesses = statement -> {};
  private volatile @Nullable Runnable onStep;
  private volatile @Nullable String quorumObstacle;
  private volatile Peers peers = new Peers(members, () -> null);

  /** Let go at the end, so that a full heap has room for a resignation. */
  @SuppressWarnings("UnusedVariable")
  private byte @Nullable [] heapInReserve;

  private @Nullable Future<?> reviews;
  private boolean closed;

  /** The executor starts its thread with the first task. */
  public Ledger(
      Setup setup,
      EnclaveFactory enclaves,
      GuardedStorage storage,
      ScheduledExecutorService thread) {
    this.setup = setup;
    this.enclaves = enclaves;
    this.thread = thread;
    this.storage = storage;
    disk = new DataFolder(setup.dataDir.resolve("ledger"), storage);
    publisher = new Publisher(disk);
    journal = new Journal(() -> founding() != null, this::endorseSoon);
    steward = new Steward(new Host(), journal, new Shelf(disk));
    database = new HookedDatabase(storage, new JournalKeeper(journal, pulses, this::noteJump));
  }

  /** The database that ZooKeeper must use. */
  public HookedDatabase database() {
    return database;
  }

  /** Call this before the first term. {@code onChange} hears of a new refusal or report. */
  public void open(Members cluster, Runnable onChange) {
    synchronized (reviewing) {
      this.members = cluster;
      this.onChange = onChange;
      peers = new Peers(cluster, steward::feed);
      quorumObstacle = Voters.obstacle(cluster);
    }
    storage.beforeHalt(this::close);
    Runtime.getRuntime().addShutdownHook(new Thread(this::close, "securekeeper-ledger-stop"));
  }

  /** Stops a start under quorums that the ledger cannot follow, if the bundle has turned it on. */
  public void checkQuorums() {
    String obstacle = quorumObstacle;
    if (obstacle != null && founding() != null) {
      throw new ExplainedException(obstacle);
    }
  }

  /** Why this server cannot have the ledger, whether that is on or off, or null if it can. */
  public @Nullable String obstacle() {
    return setup.obstacle != null ? setup.obstacle : quorumObstacle;
  }

  /** Looks at the switch in the current bundle. */
  public synchronized void bundleChanged() {
    if (founding() != null && reviews == null) {
      reviews = thread.scheduleWithFixedDelay(this::review, 0, REVIEW_MILLIS, MILLISECONDS);
    } else if (reviews != null) {
      thread.execute(this::review);
      if (founding() == null) {
        reviews.cancel(false);
        reviews = null;
      }
    }
  }

  /**
   * All that the tree holds is committed from here on.
   *
   * @param leader null on a follower or an observer
   */
  public void beginTerm(@Nullable TicketProcessor leader) {
    journal.beginTerm();
    term = new Term(leader);
    bundleChanged();
  }

  /**
   * For this term, a leader's round lasts until the ledger has let its replies go. A standalone
   * server's rounds cost too little to be worth a wait.
   */
  public void pace(Rounds rounds, LongSupplier lastZxidGiven) {
    if (members.equals(Members.ALONE)) {
      return;
    }
    rounds.waitFor(
        () -> {
          Feed feed = journal.joined();
          return feed != null && !feed.hasSettled(lastZxidGiven.getAsLong());
        });
    onStep = rounds::moved;
  }

  public void endTerm() {
    term = null;
    onStep = null;
    journal.endTerm();
  }

  /** Takes over a link that a peer has dialled. */
  public void serve(Socket socket, DataInputStream in, boolean hearsOwner) throws IOException {
    publisher.serve(socket, in, Footing.of(enclaves.bundle(), hearsOwner));
  }

  /** Whether most voters could make writes count where this one cannot. It may ask them. */
  public boolean isOutdone(boolean hearsOwner) {
    Footing own = Footing.of(enclaves.bundle(), hearsOwner);
    boolean waits = refusal() != null;
    return !hearsOwner
        && Voters.weighing(members.self(), members.weights())
            .areMost(
                server ->
                    server != members.self() && peers.fetchFooting(server).outdoes(own, waits));
  }

  public Vouchers vouchers() {
    return new Vouchers(journal::joined, pulses);
  }

  /** Why the ledger lets no client be served, or null. */
  public @Nullable String refusal() {
    Founding founding = founding();
    if (founding == null) {
      return null;
    }
    String obstacle = obstacle();
    return obstacle != null ? obstacle : standing.under(founding).refusal();
  }

  /** Empty while the ledger is off. */
  public Optional<LedgerReport> report() {
    return Optional.ofNullable(founding()).map(standing::under).map(Standing::report);
  }

  public Optional<Statement> statement() {
    return report().flatMap(LedgerReport::statement);
  }

  public boolean isSeated() {
    Founding founding = founding();
    return founding != null && standing.under(founding).seated();
  }

  /** Whether only a person's decision can bring the cluster back. */
  public boolean awaitsRecovery() {
    Founding founding = founding();
    return founding != null && standing.under(founding).awaitsRecovery();
  }

  /** Takes the owner's word on what is committed. */
  public void lastSeen(byte[] statement) {
    lastSeen = statement;
  }

  /**
   * {@code shower} gets each statement that a voucher waits to have witnessed, and must not block.
   */
  public void showStatementsTo(Consumer<byte[]> shower) {
    witnesses = shower;
  }

  /** Takes a witness's note, and hands out the vouchers that it frees. */
  public void hearNote(byte[] note) {
    Feed feed = steward.feed();
    if (feed != null) {
      feed.hear(Feed.NOTE, note);
      feed.drainSoon();
    }
  }

  /** Writes the committed state into a file, and returns its zxid. Any thread may call this. */
  public long exportTo(Path file) throws IOException {
    Feed feed = journal.joined();
    if (feed == null) {
      throw new IOException("its ledger has no state");
    }
    try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
      return ExportFile.write(feed, out);
    }
  }

  /**
   * The ledger's signed word on the last of the service's nonces that is committed, or no bytes.
   */
  public byte[] date() {
    Feed feed = steward.feed();
    return feed == null ? new byte[0] : feed.date;
  }

  /** A leader that serves logs this nonce of the service's, if one is due. */
  public void offerNonce(byte[] nonce) {
    Term now = term;
    Statement statement = statement().orElse(null);
    if (now != null
        && now.leader() instanceof TicketProcessor leader
        && statement != null
        && refusal() == null
        && nonces.isDue(
            NANOSECONDS.toMillis(System.nanoTime()),
            statement.generation(),
            statement.committed().height(),
            LedgerDate.decode(date()))) {
      leader.commit(nonce);
    }
  }

  /** Resigns and exports, so that the next start can prove that nothing was lost. */
  @Override
  public void close() {
    synchronized (reviewing) {
      heapInReserve = null;
      Bundle bundle = enclaves.bundle();
      Founding founding = bundle == null ? null : bundle.founding();
      if (bundle != null && founding != null && !closed) {
        standing = Standing.STARTING;
        publisher.publish(steward.stop(members.self(), bundle.holding().serial(), founding), null);
        publisher.flush();
      }
      // The process takes a while to end, and peers must not count on it meanwhile.
      dropLinks();
      closed = true;
    }
  }

  /** Null while the ledger is off. */
  public @Nullable Founding founding() {
    Bundle bundle = enclaves.bundle();
    return bundle == null ? null : bundle.founding();
  }

  /** The tree's nodes in percent of the most that it may have with the ledger on. */
  public int fullness() {
    return (int) Math.min(100 * nodes() / setup.maxNodes, Integer.MAX_VALUE);
  }

  /** Those that clients have made. */
  long nodes() {
    return Math.max(0, database.getNodeCount() - BUILT_IN_NODES);
  }

  int maxNodes() {
    return setup.maxNodes;
  }

  /** No failure may end the reviews. */
  private void review() {
    synchronized (reviewing) {
      Bundle bundle = enclaves.bundle();
      if (closed || bundle == null) {
        return;
      }
      try {
        review(bundle.founding(), bundle.holding().serial());
      } catch (RuntimeException | OutOfMemoryError e) {
        TROUBLE.warn("The ledger's review has failed, and will be repeated", e);
      }
    }
  }

  private void review(@Nullable Founding founding, long serial) {
    quorumObstacle = Voters.obstacle(members);
    if (founding == null) {
      steward.switchOff();
      dropLinks();
      standing = Standing.STARTING;
      return;
    } else if (quorumObstacle != null) {
      announce(Standing.waiting(founding.number(), quorumObstacle, null));
      return;
    } else if (heapInReserve == null) {
      heapInReserve = new byte[HEAP_IN_RESERVE];
    }
    StockSettings.fitTheLedger();
    Voters voters = Voters.weighing(members.self(), members.weights());
    peers.listenTo(voters.seats().keySet());
    Steward.Ready ready =
        steward.tick(
            new Steward.Input(
                NANOSECONDS.toMillis(System.nanoTime()),
                founding,
                serial,
                voters,
                term,
                peers.inTouch(),
                peers.resignations(),
                Stream.concat(peers.endorsements(), Stream.of(new Heard(Feed.STATEMENT, lastSeen)))
                    .toList()));
    Feed feed = steward.feed();
    if (feed != null) {
      feed.forWitnesses = witnesses;
      feed.onStep = onStep;
    }
    publisher.publish(ready.hello(), feed);
    announce(ready.standing());
  }

  private void endorseSoon() {
    Feed feed = journal.joined();
    if (feed != null) {
      feed.drainSoon();
    }
  }

  private void dropLinks() {
    publisher.silence();
    peers.listenTo(Set.of());
  }

  private void announce(Standing next) {
    Standing last = standing;
    standing = next;
    String refusal = obstacle() != null ? obstacle() : next.refusal();
    boolean changed =
        !Objects.equals(next.refusal(), last.refusal()) || next.generation() != last.generation();
    if (changed && refusal == null) {
      LOG.info("The ledger is in service, in generation {}", next.generation());
    } else if (changed) {
      LOG.warn("This replica serves no client: {}", refusal);
    }
    if (changed || next.isNewsAfter(last)) {
      onChange.run();
    }
  }

  private void noteJump(long zxid) {
    try {
      Jump.note(disk, zxid); // Even with no bundle yet, since peers may ask for this log.
    } catch (IOException e) {
      throw storage.halt("the ledger's note of a leader's snapshot", e);
    }
  }

  private final class Host implements Steward.Host {
    @Override
    public LedgerEnclave newLedger() {
      return new LedgerEnclave(enclaves.create());
    }

    @Override
    public DataInputStream fetchExport(long server) throws IOException {
      return peers.fetchExport(server);
    }

    @Override
    public Stretch.Log logOf(long server) {
      return (after, goal) -> peers.fetchStretch(server, after, goal);
    }

    @Override
    public void onNewHead() {
      publisher.wake();
    }
  }
}

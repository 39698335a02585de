package org.securekeeper.server.ledger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.zookeeper.server.GuardedStorage;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.server.Members;
import org.apache.zookeeper.server.StockSettings;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the rest of a replica sees of its ledger. While the bundle has none, nothing here runs. */
public final class Ledger implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);
  private static final SparingLog TROUBLE = new SparingLog(Ledger.class);
  private static final long REVIEW_MILLIS = 50;

  /**
   * What the ledger needs of its server.
   *
   * @param obstacle why this server cannot have the ledger, or null
   */
  public record Setup(Path dataDir, int maxNodes, @Nullable String obstacle) {}

  private final Setup setup;
  private final EnclaveFactory enclaves;
  private final ScheduledExecutorService thread;
  private final ExportFile export;
  private final Resignations resignations;
  private final Publisher publisher;
  private final Journal journal;
  private final Custody custody;
  private final HookedDatabase database;

  /** Guards the supervisor, and may be held for the whole of an import. */
  private final Object reviewing = new Object();

  private volatile Members members = Members.ALONE;
  private volatile Runnable onChange = () -> {};
  private volatile @Nullable Term term;
  private volatile Standing standing = Standing.STARTING;
  private volatile byte[] lastSeen = new byte[0];
  private volatile Consumer<byte[]> witnesses = statement -> {};
  private @Nullable Supervisor supervisor;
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
    Path folder = setup.dataDir.resolve("ledger");
    export = new ExportFile(folder);
    resignations = new Resignations(folder);
    publisher = new Publisher(export);
    journal = new Journal(() -> founding() != null, publisher::wake);
    custody =
        new Custody(enclaves::create, storage, journal, export, resignations, publisher::wake);
    database = new HookedDatabase(storage, new JournalKeeper(journal, this::deleteExport));
  }

  /** The database that ZooKeeper must use. */
  public HookedDatabase database() {
    return database;
  }

  /** Call this before the first term. {@code onChange} hears of a new refusal or report. */
  public void open(Members cluster, Runnable onChange) {
    this.members = cluster;
    this.onChange = onChange;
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

  public void endTerm() {
    term = null;
    journal.endTerm();
  }

  /** Takes over a link that a peer has dialled. */
  public void serve(Socket socket, DataInputStream in) throws IOException {
    publisher.serve(socket, in);
  }

  public ReplyQueue newReplyQueue(LongSupplier session, Runnable onVoucher) {
    return new ReplyQueue(journal::joined, session, onVoucher);
  }

  /** Why the ledger lets no client be served, or null. */
  public @Nullable String refusal() {
    Founding founding = founding();
    if (founding == null) {
      return null;
    }
    return setup.obstacle != null ? setup.obstacle : standingUnder(founding).refusal();
  }

  /** Empty while the ledger is off. */
  public Optional<LedgerReport> report() {
    return Optional.ofNullable(founding()).map(this::standingUnder).map(Standing::report);
  }

  public Optional<Statement> statement() {
    return report().flatMap(LedgerReport::statement);
  }

  public boolean isSeated() {
    Founding founding = founding();
    return founding != null && standingUnder(founding).seated();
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
    Feed feed = custody.feed();
    if (feed != null) {
      feed.hear(Feed.NOTE, note);
      feed.drain();
    }
  }

  /** Resigns and exports, so that the next start can prove that nothing was lost. */
  @Override
  public void close() {
    synchronized (reviewing) {
      if (supervisor != null && !closed && founding() != null) {
        standing = Standing.STARTING;
        supervisor.stop();
      }
      closed = true;
    }
  }

  /** Null while the ledger is off. */
  public @Nullable Founding founding() {
    Bundle bundle = enclaves.bundle();
    return bundle == null ? null : bundle.founding();
  }

  int maxNodes() {
    return setup.maxNodes;
  }

  private Standing standingUnder(Founding founding) {
    Standing last = standing;
    return last.generation() == founding.number() ? last : Standing.STARTING;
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
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        TROUBLE.warn("The ledger's review has failed, and will be repeated", e);
      }
    }
  }

  private void review(@Nullable Founding founding, long serial) throws IOException {
    if (supervisor == null) {
      supervisor =
          new Supervisor(
              members, journal, custody, export, resignations, publisher, this::announce);
      Runtime.getRuntime().addShutdownHook(new Thread(this::close, "securekeeper-ledger-stop"));
    }
    if (founding == null) {
      supervisor.switchOff();
      standing = Standing.STARTING;
      export.delete();
      return;
    }
    StockSettings.logEveryRefusal();
    supervisor.review(founding, serial, term, lastSeen);
    Feed feed = custody.feed();
    if (feed != null) {
      feed.forWitnesses = witnesses;
    }
  }

  private void announce(Standing next) {
    Standing last = standing;
    standing = next;
    String refusal = setup.obstacle != null ? setup.obstacle : next.refusal();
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

  /** The log will have a hole behind it, which a later start could not see. */
  private void deleteExport() {
    try {
      export.delete();
    } catch (IOException e) {
      TROUBLE.warn("Cannot delete {}, which no longer fits the log: {}", export, e.toString());
    }
  }
}

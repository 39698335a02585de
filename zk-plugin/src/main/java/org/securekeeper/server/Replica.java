package org.securekeeper.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.zookeeper.server.ZKDatabase;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.DataCheck.Verdict;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One server's enclaves and bundle, and the decision whether it serves clients. */
final class Replica implements BundleSink {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final long REVIEW_MILLIS = 500;

  /** How long a start waits for a bundle that fits the data, as after a rekey. */
  private static final long FITTING_BUNDLE_NANOS = SECONDS.toNanos(5);

  final Settings settings;
  final Backend backend;
  final FrameLimits limits;
  final BundleSource source;
  final Metrics metrics = new Metrics();
  final EnclavePool pool;
  final CounterEnclave counter;
  final Set<EntryHandler> connections = ConcurrentHashMap.newKeySet();

  private final ScheduledExecutorService reviewer = thread("securekeeper-review");
  private final AtomicReference<@Nullable Bundle> bundle = new AtomicReference<>();
  private volatile String waitingFor = "it has not heard from the owner yet";
  private volatile @Nullable String refusal = "it is starting";
  private volatile @Nullable DataCheck data;
  private @Nullable Bundle announced;

  Replica(Settings settings, Backend backend, FrameLimits limits, BundleSource source) {
    this.settings = settings;
    this.backend = backend;
    this.limits = limits;
    this.source = source;
    pool = new EnclavePool(settings, this::newEnclave, thread("securekeeper-pool"));
    counter = new CounterEnclave(this::newEnclave, metrics.enclaveDeaths);
  }

  /**
   * Begins to serve from data that has just been loaded, as soon as there is a bundle.
   *
   * @throws StartupException if the data is not this cluster's: such a replica could win an
   *     election and overwrite the others
   */
  void open(ZKDatabase database) {
    DataCheck check = new DataCheck(database, counter);
    long start = System.nanoTime();
    Verdict verdict = check.run(bundle());
    while ((verdict == Verdict.UNKNOWN || verdict == Verdict.FOREIGN)
        && System.nanoTime() - start < FITTING_BUNDLE_NANOS) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(50));
      verdict = check.run(bundle());
    }
    if (verdict.refusal != null) {
      throw new StartupException(verdict.refusal);
    }
    data = check;
    review();
    var unused = reviewer.scheduleWithFixedDelay(this::review, 0, REVIEW_MILLIS, MILLISECONDS);
  }

  /** Why no client is served, or null if clients are. */
  @Nullable String refusal() {
    return refusal;
  }

  @Nullable Bundle bundle() {
    return bundle.get();
  }

  @Override
  public void install(ByteBuffer sealed, BundleStatus status) {
    bundle.set(new Bundle(sealed, status));
    reviewer.execute(this::review);
  }

  @Override
  public void waiting(String reason) {
    waitingFor = reason;
    reviewer.execute(this::review);
  }

  @Override
  public void dismiss(Collection<Integer> epochs) {
    bundle.updateAndGet(current -> current == null ? null : current.dismissing(epochs));
  }

  /** Has each connection call its enclave, and so meet whatever has changed. */
  void wakeConnections() {
    connections.forEach(EntryHandler::wake);
  }

  private synchronized void review() {
    DataCheck check = data;
    if (check == null) {
      return;
    }
    Bundle current = bundle();
    String reason = reasonToRefuse(current, check);
    boolean changed = !Objects.equals(reason, refusal);
    refusal = reason;
    if (changed && reason == null) {
      LOG.info("This replica has its keys, and serves clients whenever ZooKeeper does");
    } else if (changed) {
      LOG.warn("This replica serves no client: {}", reason);
    }
    if (changed || current != announced) {
      announced = current;
      pool.catchUp();
      wakeConnections();
    }
    if (current != null) {
      pool.tend();
    }
  }

  private @Nullable String reasonToRefuse(@Nullable Bundle current, DataCheck check) {
    if (current == null) {
      return "it is not provisioned: " + waitingFor;
    }
    if (Instant.now().isAfter(current.status.notAfter())) {
      return "its certificate ended at " + current.status.notAfter() + ": " + waitingFor;
    }
    try {
      return check.run(current).refusal;
    } catch (RuntimeException e) {
      // A check that could not run says nothing new about the data.
      LOG.debug("Cannot check whose data this is", e);
      return refusal;
    }
  }

  private KeyedEnclave newEnclave() {
    KeyedEnclave enclave =
        new KeyedEnclave(
            Enclave.create(backend, settings.modelledEcallCycles()), this::bundle, metrics.ecalls);
    try {
      enclave.catchUp();
      return enclave;
    } catch (EnclaveException e) {
      enclave.close();
      throw e;
    }
  }

  private static ScheduledExecutorService thread(String name) {
    return Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory(name, true));
  }
}

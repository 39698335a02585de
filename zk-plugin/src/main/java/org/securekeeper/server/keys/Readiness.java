package org.securekeeper.server.keys;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collection;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings each bundle to the enclaves, and decides whether this replica serves clients. */
public final class Readiness implements BundleListener {
  private static final Logger LOG = LoggerFactory.getLogger(Readiness.class);
  private static final long REVIEW_MILLIS = 500;

  /** How long a start waits for a bundle that fits the data, as after a rekey. */
  private static final long FITTING_BUNDLE_NANOS = SECONDS.toNanos(5);

  private final EnclaveFactory enclaves;
  private final EnclavePool pool;
  private final ScheduledExecutorService reviewer;
  private volatile String waitingFor = "it has not heard from the owner yet";
  private volatile @Nullable String refusal = "it is starting";
  private volatile @Nullable DataCheck data;
  private volatile boolean lost;
  private Runnable onChange = () -> {};
  private @Nullable Bundle announced;

  public Readiness(EnclaveFactory enclaves, EnclavePool pool, ScheduledExecutorService reviewer) {
    this.enclaves = enclaves;
    this.pool = pool;
    this.reviewer = reviewer;
  }

  /**
   * Begins to serve from data that has just been loaded, as soon as there is a bundle.
   *
   * @param onChange runs after the bundle or the refusal has changed
   * @throws ExplainedException if the data is not this cluster's: such a replica could win an
   *     election and overwrite the others
   */
  public void open(DataCheck check, Runnable onChange) {
    long start = System.nanoTime();
    DataCheck.Verdict verdict = check.run(enclaves.bundle());
    while ((verdict == DataCheck.Verdict.UNKNOWN || verdict == DataCheck.Verdict.FOREIGN)
        && System.nanoTime() - start < FITTING_BUNDLE_NANOS) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(50));
      verdict = check.run(enclaves.bundle());
    }
    if (verdict.refusal != null) {
      throw new ExplainedException(verdict.refusal);
    }
    this.onChange = onChange;
    data = check;
    review();
    var unused = reviewer.scheduleWithFixedDelay(this::review, 0, REVIEW_MILLIS, MILLISECONDS);
  }

  /** Why no client is served, or null if clients are. */
  public @Nullable String refusal() {
    return refusal;
  }

  public boolean hasKeys() {
    return enclaves.bundle() != null && !lost;
  }

  @Override
  public void install(ByteBuffer sealed, Holding holding, @Nullable Founding founding) {
    enclaves.install(sealed, holding, founding);
    lost = false;
    reviewer.execute(this::review);
  }

  @Override
  public void lose() {
    lost = true;
    reviewer.execute(this::review);
  }

  @Override
  public void waiting(String reason) {
    waitingFor = reason;
    reviewer.execute(this::review);
  }

  @Override
  public void dismiss(Collection<Integer> epochs) {
    enclaves.dismiss(epochs);
  }

  private synchronized void review() {
    DataCheck check = data;
    if (check == null) {
      return;
    }
    Bundle current = enclaves.bundle();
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
      onChange.run();
    }
    if (current != null && !lost) {
      pool.tend();
    }
  }

  private @Nullable String reasonToRefuse(@Nullable Bundle current, DataCheck check) {
    if (current == null || lost) {
      return "it is not provisioned: " + waitingFor;
    }
    Instant end = Instant.ofEpochSecond(current.holding().notAfter());
    if (Instant.now().isAfter(end)) {
      return "its certificate ended at " + end + ": " + waitingFor;
    }
    try {
      return check.run(current).refusal;
    } catch (RuntimeException e) {
      // A check that could not run says nothing new about the data.
      LOG.debug("Cannot check whose data this is", e);
      return refusal;
    }
  }
}

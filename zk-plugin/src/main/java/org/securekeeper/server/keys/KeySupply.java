package org.securekeeper.server.keys;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.monitor.TrailWriter;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;

/** Keeps a replica supplied with its owner's newest bundle. */
public final class KeySupply implements AutoCloseable {
  private static final String NO_SERVICE = "none";

  private final Backend backend;
  private final Path stateDir;
  private final Enrolment enrolment;
  private final Optional<List<Endpoint>> service;
  private final Semaphore news = new Semaphore(0);

  private volatile @Nullable SealedBundle bundle;
  private volatile @Nullable Thread thread;
  private volatile @Nullable TrailCourier courier;
  private volatile boolean closed;

  /**
   * Reads the enrolment, and makes the folder for sealed files.
   *
   * @throws ExplainedException if either fails
   */
  public KeySupply(Backend backend, Path enrolmentFile, Path stateDir, Optional<String> address) {
    this.backend = backend;
    this.stateDir = stateDir;
    enrolment = Enrolment.read(enrolmentFile);
    try {
      service =
          address
              .or(enrolment::service)
              .filter(given -> !given.equalsIgnoreCase(NO_SERVICE))
              .map(given -> Stream.of(given.split(",", -1)).map(Endpoint::parse).toList());
      PrivateFiles.createFolder(stateDir);
    } catch (IllegalArgumentException e) {
      throw new ExplainedException("securekeeper.attestationService: " + e.getMessage(), e);
    } catch (IOException e) {
      throw new ExplainedException(
          "cannot make %s (%s): set securekeeper.stateDir to a writable folder"
              .formatted(stateDir, e),
          e);
    }
  }

  public Enrolment enrolment() {
    return enrolment;
  }

  /** Hands over the sealed file, if one is usable, before it returns. The rest comes later. */
  public void start(BundleListener sink, Reporter reporter) {
    SealedBundle current = new SealedBundle(backend, enrolment, stateDir, sink, reporter);
    sink.waiting(
        service
            .map(address -> "asking the attestation service at " + address.get(0) + " for a bundle")
            .orElse("preparing a request for the owner in " + stateDir));
    current.restore();
    bundle = current;
    Thread started = new Thread(() -> run(current), "securekeeper-provisioner");
    started.setDaemon(true);
    thread = started;
    started.start();
  }

  /** Starts to call each of the owner's services as a witness, while the ledger is on. */
  public WitnessLinks callWitnesses(WitnessLinks.Party ledger) {
    return new WitnessLinks(service.orElse(List.of()), enrolment, ledger, this::reportSoon);
  }

  /** Names the trail after this replica, and carries it to the owner's services, if it has any. */
  public void deliver(TrailWriter trail) {
    trail.label(enrolment.replica());
    courier = new TrailCourier(trail, enrolment, service.orElse(List.of()));
  }

  /** An enclave met a payload of an epoch that it lacks. This does not block. */
  public void unknownEpoch(int epoch) {
    SealedBundle current = bundle;
    if (current != null && current.noteUnknown(epoch)) {
      news.release();
    }
  }

  /** Whether the service that founds generations has lately called this bundle current. */
  public boolean hearsOwner() {
    SealedBundle current = bundle;
    return current != null && System.nanoTime() - current.confirmedUntil < 0;
  }

  /** Has the owner hear from this replica now. This does not block. */
  public void reportSoon() {
    news.release();
  }

  @Override
  public void close() {
    closed = true;
    Optional.ofNullable(courier).ifPresent(TrailCourier::close);
    Thread running = thread;
    if (running != null) {
      running.interrupt();
      try {
        running.join(TimeUnit.SECONDS.toMillis(5));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void run(SealedBundle current) {
    try (Exchange exchange =
        service.isPresent()
            ? new ServiceExchange(service.get(), enrolment, current)
            : new FileExchange(stateDir, enrolment, current)) {
      while (!closed) {
        if (news.tryAcquire(step(exchange, current).toMillis(), TimeUnit.MILLISECONDS)) {
          news.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** No failure may end the thread, or the replica would stop serving days later. */
  private Duration step(Exchange exchange, SealedBundle current) throws InterruptedException {
    try {
      current.followGuest();
      current.save();
      return exchange.step();
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      if (!closed) {
        boolean explained = e.getClass() == IOException.class && e.getMessage() != null;
        current.waiting(explained ? String.valueOf(e.getMessage()) : e.toString());
      }
      return Exchange.POLL;
    }
  }
}

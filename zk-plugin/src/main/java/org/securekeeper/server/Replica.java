package org.securekeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.zookeeper.metrics.Gauge;
import org.apache.zookeeper.server.HookedCnxn;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.ServerMetrics;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.counter.CounterProcessor;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.CounterEnclave;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.entry.Entrance;
import org.securekeeper.server.keys.DataCheck;
import org.securekeeper.server.keys.KeySupply;
import org.securekeeper.server.keys.Readiness;
import org.securekeeper.server.keys.Reporter;
import org.securekeeper.server.ledger.Ledger;
import org.securekeeper.server.ledger.Members;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.TrailWriter;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Statement;

/** Wires one server's parts together, and offers them at the points where ZooKeeper is hooked. */
final class Replica implements AutoCloseable {
  final Ledger ledger;
  private final Settings settings;
  private final Backend backend;
  private final FrameLimits limits;
  private final KeySupply keys;
  private final EnclaveFactory enclaves;
  private final EnclavePool pool;
  private final CounterEnclave counter;
  private final Readiness readiness;
  private final TrailWriter trail;
  private final Entrance entrance;
  private volatile BooleanSupplier inQuorum = () -> false;

  /** Takes up the sealed file, and from then on talks to the owner in the background. */
  Replica(
      Settings settings,
      Backend backend,
      FrameLimits limits,
      Ledger.Setup setup,
      Path trailDir,
      FileTxnSnapLog storage) {
    this.settings = settings;
    this.backend = backend;
    this.limits = limits;
    keys =
        new KeySupply(
            backend, settings.enrolment(), settings.stateDir(), settings.attestationService());
    enclaves = new EnclaveFactory(backend, settings.modelledEcallCycles());
    EnclavePool.Size size =
        new EnclavePool.Size(
            settings.clientsPerEnclave(), settings.warmEnclaves(), settings.maxEnclaves());
    pool = new EnclavePool(size, enclaves::create, thread("securekeeper-pool"));
    counter = new CounterEnclave(enclaves::create);
    readiness = new Readiness(enclaves, pool, thread("securekeeper-review"));
    ledger = new Ledger(setup, enclaves, storage, thread("securekeeper-ledger"));
    trail = new TrailWriter(trailDir, thread("securekeeper-trail"));
    entrance = new Entrance(pool, ledger, limits, trail, this::refusal, keys::unknownEpoch);
    Runtime.getRuntime().addShutdownHook(new Thread(trail::close, "securekeeper-trail-end"));
    keys.start(readiness, new Reporter(ledger::report, ledger::witness, this::serves));
  }

  /** Call this between loading the data and the first vote or client. */
  void open(Members members, BooleanSupplier inQuorum) {
    this.inQuorum = inQuorum;
    ledger.open(
        members,
        () -> {
          entrance.wakeAll();
          keys.reportSoon();
        });
    readiness.open(
        new DataCheck(ledger.database(), counter),
        () -> {
          entrance.wakeAll();
          ledger.bundleChanged();
        });
  }

  /** For a standalone server, or a leader that has its quorum. */
  void hookCounter(PrepRequestProcessor stock) {
    CounterProcessor hooked = new CounterProcessor(stock, ledger, counter, limits.storedFrame());
    hooked.takeOver();
    ledger.beginTerm(hooked);
  }

  ChannelHandler admit(Channel channel, HookedCnxn cnxn) {
    return entrance.admit(channel, cnxn, settings.handshakeTimeout());
  }

  /** All are gauges, since the totals start before ZooKeeper's provider does. */
  void registerMetrics() {
    gauge("serving", () -> refusal() == null ? 1 : 0);
    gauge("quorum", () -> inQuorum.getAsBoolean() ? 1 : 0);
    gauge("isolated", () -> backend.isolates() ? 1 : 0);
    for (Backend each : Backend.values()) {
      gauge("backend_" + each.label().replace('-', '_'), () -> backend == each ? 1 : 0);
    }
    gauge("enclaves", pool::size);
    gauge("enclaves_in_use", pool::inUse);
    gauge("enclaves_max", settings::maxEnclaves);
    gauge("bundle_serial", () -> holding().serial());
    gauge("write_epoch", () -> holding().writeEpoch());
    gauge(
        "certificate_seconds_left",
        () -> Math.max(0, holding().notAfter() - Instant.now().getEpochSecond()));
    gauge("ledger_generation", () -> ofLedger(Statement::number));
    gauge("ledger_committed_height", () -> ofLedger(state -> state.committed().height()));
    gauge("ledger_nodes", () -> ofLedger(Statement::nodes));
    gauge("ledger_seated", () -> ledger.isSeated() ? 1 : 0);
    for (Count count : Count.values()) {
      gauge(count.name().toLowerCase(Locale.ROOT), count::total);
    }
  }

  @Override
  public void close() {
    trail.close();
    ledger.close();
    keys.close();
  }

  private boolean serves() {
    return inQuorum.getAsBoolean() && refusal() == null;
  }

  private @Nullable String refusal() {
    String refusal = readiness.refusal();
    refusal = refusal != null ? refusal : trail.refusal();
    return refusal != null ? refusal : ledger.refusal();
  }

  private long ofLedger(Function<Statement, Long> figure) {
    return ledger.statement().map(figure).orElse(0L);
  }

  private Holding holding() {
    Bundle bundle = enclaves.bundle();
    return bundle == null ? Holding.NOTHING : bundle.holding();
  }

  private static void gauge(String name, Gauge gauge) {
    ServerMetrics.getMetrics()
        .getMetricsProvider()
        .getRootContext()
        .registerGauge("securekeeper_" + name, gauge);
  }

  private static ScheduledExecutorService thread(String name) {
    return Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory(name, true));
  }
}

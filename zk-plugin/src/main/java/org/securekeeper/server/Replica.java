package org.securekeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.zookeeper.metrics.Gauge;
import org.apache.zookeeper.server.ComingTree;
import org.apache.zookeeper.server.GuardedStorage;
import org.apache.zookeeper.server.HookedCnxn;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.server.HookedPrepProcessor;
import org.apache.zookeeper.server.Hooks;
import org.apache.zookeeper.server.Members;
import org.apache.zookeeper.server.ServerMetrics;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.backup.DataFiles;
import org.securekeeper.server.backup.OwnerDoor;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.counter.EphemeralBudget;
import org.securekeeper.server.counter.Numbering;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.CounterEnclave;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.entry.Entrance;
import org.securekeeper.server.keys.DataCheck;
import org.securekeeper.server.keys.KeySupply;
import org.securekeeper.server.keys.Readiness;
import org.securekeeper.server.keys.Reporter;
import org.securekeeper.server.keys.WitnessLinks;
import org.securekeeper.server.ledger.Ledger;
import org.securekeeper.server.ledger.TicketProcessor;
import org.securekeeper.server.ledger.TreeRules;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.TrailWriter;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Statement;

/** Wires one server's parts together, and offers them at the points where ZooKeeper is hooked. */
final class Replica implements Hooks, AutoCloseable {
  final OwnerDoor door;
  private final Ledger ledger;
  private final Settings settings;
  private final Backend backend;
  private final FrameLimits limits;
  private final KeySupply keys;
  private final EnclaveFactory enclaves;
  private final EnclavePool pool;
  private final CounterEnclave counter;
  private final Readiness readiness;
  private final WitnessLinks witnesses;
  private final TrailWriter trail;
  private final Entrance entrance;
  private final List<ExecutorService> threads = new ArrayList<>();
  private volatile BooleanSupplier inQuorum = () -> false;
  private volatile Supplier<Duty> duty = () -> Duty.NONE;

  /** Takes up the sealed file, and from then on talks to the owner in the background. */
  Replica(
      Settings settings,
      Backend backend,
      FrameLimits limits,
      Ledger.Setup setup,
      Path trailDir,
      GuardedStorage storage,
      DataFiles files) {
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
    witnesses =
        keys.callWitnesses(
            new WitnessLinks.Party(
                ledger::founding,
                ledger::report,
                ledger::hearNote,
                ledger::date,
                ledger::offerNonce));
    ledger.showStatementsTo(witnesses::show);
    trail = new TrailWriter(trailDir, thread("securekeeper-trail"));
    door = new OwnerDoor(keys.enrolment(), ledger, files);
    entrance =
        new Entrance(
            backend,
            pool,
            ledger.vouchers(),
            limits,
            trail,
            door,
            this::refusal,
            keys::unknownEpoch);
    Runtime.getRuntime().addShutdownHook(new Thread(trail::close, "securekeeper-trail-end"));
    keys.deliver(trail);
    keys.start(readiness, new Reporter(ledger::report, ledger::lastSeen, () -> duty.get()));
  }

  @Override
  public HookedDatabase database() {
    return ledger.database();
  }

  @Override
  public void open(Members members, BooleanSupplier inQuorum) {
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
    ledger.checkQuorums();
  }

  @Override
  public void listen(int port, Supplier<String> mode) {
    duty =
        () ->
            new Duty(
                inQuorum.getAsBoolean() && refusal() == null ? mode.get() : "",
                port,
                Objects.toString(ledger.obstacle(), ""),
                ledger.fullness());
  }

  @Override
  public void lead(HookedPrepProcessor prep) {
    ComingTree tree = prep.tree();
    TicketProcessor tickets = new TicketProcessor(tree, ledger);
    prep.begin(
        new Numbering(tree, counter, tickets),
        new EphemeralBudget(limits.storedFrame(), tree::ephemeralsOf, tree::sessionOf),
        tickets,
        new TreeRules(tree, ledger));
    ledger.pace(prep.rounds(), tree::lastZxidGiven);
    ledger.beginTerm(tickets);
  }

  @Override
  public void follow() {
    ledger.beginTerm(null);
  }

  @Override
  public @Nullable String handicap() {
    if (!readiness.hasKeys()) {
      return "it has no keys";
    }
    return ledger.isOutdone(keys.hearsOwner()) ? "most voters stand better with the owner" : null;
  }

  @Override
  public void endTerm() {
    ledger.endTerm();
  }

  @Override
  public void serve(Socket socket, DataInputStream in) throws IOException {
    ledger.serve(socket, in, keys.hearsOwner());
  }

  @Override
  public ChannelHandler admit(Channel channel, HookedCnxn cnxn) {
    return entrance.admit(channel, cnxn, settings.handshakeTimeout());
  }

  /** All are gauges, since the totals start before ZooKeeper's provider does. */
  @Override
  public void registerMetrics() {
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
    gauge("ledger_awaits_recovery", () -> ledger.awaitsRecovery() ? 1 : 0);
    gauge("ledger_seated", () -> ledger.isSeated() ? 1 : 0);
    for (Count count : Count.values()) {
      gauge(count.name().toLowerCase(Locale.ROOT), count::total);
    }
  }

  @Override
  public void close() {
    trail.close();
    ledger.close();
    witnesses.close();
    keys.close();
    threads.forEach(ExecutorService::shutdownNow);
    enclaves.close();
  }

  private @Nullable String refusal() {
    String refusal = readiness.refusal();
    refusal = refusal != null ? refusal : trail.refusal();
    refusal = refusal != null ? refusal : ledger.refusal();
    return refusal != null ? refusal : witnesses.refusal();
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

  private ScheduledExecutorService thread(String name) {
    var thread = Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory(name, true));
    threads.add(thread);
    return thread;
  }
}

package org.securekeeper.server;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.zookeeper.metrics.Gauge;
import org.apache.zookeeper.metrics.MetricsContext;
import org.securekeeper.enclave.Backend;

/** What a replica counts. All are gauges, since totals start before ZooKeeper's provider does. */
final class Metrics {
  final LongAdder ecalls = new LongAdder();
  final LongAdder replies = new LongAdder();
  final LongAdder replyBatches = new LongAdder();
  final LongAdder handshakes = new LongAdder();
  final LongAdder handshakeFailures = new LongAdder();
  final LongAdder integrityFailures = new LongAdder();
  final LongAdder denials = new LongAdder();
  final LongAdder enclaveDeaths = new LongAdder();
  final LongAdder refusedConnections = new LongAdder();
  final LongAdder droppedConnections = new LongAdder();

  void register(MetricsContext context, Replica replica) {
    gauge(context, "serving", () -> replica.refusal() == null ? 1 : 0);
    gauge(context, "isolated", () -> replica.backend.isolates() ? 1 : 0);
    for (Backend backend : Backend.values()) {
      String name = "backend_" + backend.label().replace('-', '_');
      gauge(context, name, () -> replica.backend == backend ? 1 : 0);
    }
    gauge(context, "enclaves", replica.pool::size);
    gauge(context, "enclaves_in_use", replica.pool::inUse);
    gauge(context, "enclaves_max", replica.settings::maxEnclaves);
    gauge(context, "bundle_serial", ofBundle(replica, BundleStatus::serial));
    gauge(context, "write_epoch", ofBundle(replica, BundleStatus::writeEpoch));
    gauge(context, "certificate_seconds_left", ofBundle(replica, Metrics::secondsLeft));
    gauge(context, "ecalls", ecalls::sum);
    gauge(context, "replies", replies::sum);
    gauge(context, "reply_batches", replyBatches::sum);
    gauge(context, "handshakes", handshakes::sum);
    gauge(context, "handshake_failures", handshakeFailures::sum);
    gauge(context, "integrity_failures", integrityFailures::sum);
    gauge(context, "denials", denials::sum);
    gauge(context, "enclave_deaths", enclaveDeaths::sum);
    gauge(context, "refused_connections", refusedConnections::sum);
    gauge(context, "dropped_connections", droppedConnections::sum);
  }

  private static void gauge(MetricsContext context, String name, Gauge gauge) {
    context.registerGauge("securekeeper_" + name, gauge);
  }

  private static Gauge ofBundle(Replica replica, Function<BundleStatus, Number> field) {
    return () -> {
      Bundle bundle = replica.bundle();
      return bundle == null ? Integer.valueOf(0) : field.apply(bundle.status);
    };
  }

  private static long secondsLeft(BundleStatus status) {
    return Math.max(0, Duration.between(Instant.now(), status.notAfter()).toSeconds());
  }
}

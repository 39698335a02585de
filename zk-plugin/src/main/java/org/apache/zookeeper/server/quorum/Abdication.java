package org.apache.zookeeper.server.quorum;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader without keys can number no node and seat no ledger, so one machine that the owner
 * refuses would stop all the others. It gives up its term, and stays out of the next elections.
 */
final class Abdication {
  private static final Logger LOG = LoggerFactory.getLogger(Abdication.class);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** Long enough for the next leader to lack keys and give up too. */
  private static final Duration ABSENCE = PATIENCE.multipliedBy(3);

  private final BooleanSupplier hasKeys;
  private volatile long returnsAt = System.nanoTime();

  Abdication(BooleanSupplier hasKeys) {
    this.hasKeys = hasKeys;
  }

  void watch(QuorumPeer peer, Leader leader) {
    CompletableFuture.delayedExecutor(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              if (!hasKeys.getAsBoolean() && !leader.isShutdown) {
                LOG.warn("This replica has no keys yet, so it lets another lead");
                returnsAt = System.nanoTime() + ABSENCE.toNanos();
                // First, or it would go on telling the voters that it leads.
                peer.setPeerState(QuorumPeer.ServerState.LOOKING);
                leader.shutdown("it has no keys");
              }
            });
  }

  /** Returns when this replica may stand for election again. */
  void await(BooleanSupplier running) {
    while (System.nanoTime() - returnsAt < 0 && !hasKeys.getAsBoolean() && running.getAsBoolean()) {
      LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
    }
  }
}

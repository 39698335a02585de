package org.apache.zookeeper.server.quorum;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Only the leader numbers nodes, seats ledgers and asks for a generation, so one machine that the
 * owner refuses or cannot reach would stop all the others. It gives up its term, and stays out of
 * the next elections.
 */
final class Abdication {
  private static final Logger LOG = LoggerFactory.getLogger(Abdication.class);
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(8);

  /** A bundle reaches the replicas at slightly different times. */
  private static final Duration SECOND_LOOK = Duration.ofSeconds(2);

  /** Long enough for the next leader to give up too. */
  private static final Duration ABSENCE = Duration.ofSeconds(30);

  private final Supplier<@Nullable String> handicap;
  private volatile long returnsAt = System.nanoTime();

  Abdication(Supplier<@Nullable String> handicap) {
    this.handicap = handicap;
  }

  void watch(QuorumPeer peer, Leader leader) {
    lookLater(peer, leader, false);
  }

  /** Returns when this replica may stand for election again. */
  void await(BooleanSupplier running) {
    while (System.nanoTime() - returnsAt < 0 && running.getAsBoolean() && handicap.get() != null) {
      LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
    }
  }

  private void lookLater(QuorumPeer peer, Leader leader, boolean again) {
    Duration delay = again ? SECOND_LOOK : BETWEEN_LOOKS;
    CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> look(peer, leader, again));
  }

  private void look(QuorumPeer peer, Leader leader, boolean again) {
    String reason = handicap.get();
    if (leader.isShutdown) {
      return;
    } else if (reason == null || !again) {
      lookLater(peer, leader, reason != null);
      return;
    }
    LOG.warn("This replica lets another lead, since {}", reason);
    returnsAt = System.nanoTime() + ABSENCE.toNanos();
    // First, or it would go on telling the voters that it leads.
    peer.setPeerState(QuorumPeer.ServerState.LOOKING);
    leader.shutdown(reason);
  }
}

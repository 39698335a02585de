package org.securekeeper.server.ledger;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A span in which ZooKeeper leads, or is up to date with a leader, and what is timed within it. */
final class Term {
  /** Null on a follower or an observer. */
  final @Nullable TicketProcessor leader;

  final Spell withoutMajority = new Spell();
  final Spell withoutSeat = new Spell();
  @Nullable Usher usher;
  boolean stuck;
  private final long began = System.nanoTime();

  Term(@Nullable TicketProcessor leader) {
    this.leader = leader;
  }

  boolean isOlderThan(Duration span) {
    return System.nanoTime() - began > span.toNanos();
  }
}

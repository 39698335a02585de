package org.securekeeper.server.ledger;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Statement.Seat;

/** A span in which ZooKeeper leads, or is up to date with a leader. Each is a new object. */
final class Term {
  /** What only a leader can do. ZooKeeper logs these in the order of the calls. */
  interface Leader {
    boolean isServing();

    /** Admits no more writes, and returns whether those admitted before are all in the journal. */
    boolean shut(Journal journal);

    void open(long cutoff);

    /** Logs a transaction that changes nothing. */
    void mark();

    void propose(long cutoff, List<Seat> seats);

    void endSessions();

    /** Gives a new ledger the tree as it stands. */
    void plant(LedgerEnclave ledger, Journal journal);
  }

  private final @Nullable Leader leader;

  Term(@Nullable Leader leader) {
    this.leader = leader;
  }

  /** Null on a follower or an observer. */
  @Nullable Leader leader() {
    return leader;
  }
}

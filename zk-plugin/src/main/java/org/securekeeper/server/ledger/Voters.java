package org.securekeeper.server.ledger;

import java.math.BigInteger;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;

/**
 * How many seats each member's ledger should hold. A ledger counts once for each of its seats, so
 * seats in proportion to ZooKeeper's weights give the ledger the same quorums.
 *
 * @param seats 0 for a member that does not vote
 */
record Voters(long self, SortedMap<Long, Long> seats) {
  /** The most that a record or a founding can name. */
  private static final int MAX_SEATS = 255;

  static Voters weighing(long self, Map<Long, Long> weights) {
    BigInteger common =
        weights.values().stream().map(BigInteger::valueOf).reduce(BigInteger.ZERO, BigInteger::gcd);
    SortedMap<Long, Long> seats = new TreeMap<>(weights);
    seats.replaceAll((server, weight) -> weight / Math.max(1, common.longValue()));
    return new Voters(self, seats);
  }

  /** Why no seats can stand for these members' quorums, or null if some can. */
  static @Nullable String obstacle(Members members) {
    String remedy = ", or run 'securekeeper ledger disable'";
    if (members.otherQuorumRule() != null) {
      return "the ledger follows only quorums of most of the voters' weight: remove %s from zoo.cfg%s"
          .formatted(members.otherQuorumRule(), remedy);
    }
    Voters voters = weighing(members.self(), members.weights());
    return voters.total() <= MAX_SEATS && Collections.min(voters.seats.values()) >= 0
        ? null
        : "the ledger has at most %d seats to share out by weight: choose weights from 0 up that add up to no more%s"
            .formatted(MAX_SEATS, remedy);
  }

  private long total() {
    return count(server -> true);
  }

  boolean votes(long server) {
    return seats.getOrDefault(server, 0L) > 0;
  }

  boolean isAlone() {
    return seats.size() == 1;
  }

  boolean areMost(LongPredicate servers) {
    return 2 * count(servers) > total();
  }

  /** Whether these peers and this replica are all the members. */
  boolean areAll(List<Hello> peers) {
    return peers.size() + 1 >= seats.size();
  }

  private long count(LongPredicate servers) {
    long count = 0;
    for (Map.Entry<Long, Long> member : seats.entrySet()) {
      count += servers.test(member.getKey()) ? member.getValue() : 0;
    }
    return count;
  }
}

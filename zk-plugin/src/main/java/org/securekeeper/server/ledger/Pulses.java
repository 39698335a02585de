package org.securekeeper.server.ledger;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.apache.zookeeper.txn.TxnHeader;
import org.securekeeper.base.FieldWriter;

/**
 * Puts the nonces of this replica's pings into the log, many to an entry. An entry enclave answers
 * a ping only on the ledger's word about that entry.
 */
final class Pulses {
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

  /** A client must have its answer within a third of its timeout, commit and all. */
  private static final int PAUSES_PER_TIMEOUT = 16;

  /** Far less than the longest transaction. */
  private static final int MOST_NONCES = 16 << 10;

  /** Past this, the oldest counts as lost. Its connections have ended with their term. */
  private static final int MOST_SENT = 1024;

  /**
   * The server of the present term.
   *
   * @param submit has the leader log a multi of no session, given its xid and body
   */
  record Log(Duration shortestSessionTimeout, BiConsumer<Integer, byte[]> submit) {}

  private record Ping(long nonce, Runnable onApplied, Log log) {}

  private final Queue<Ping> unsent = new ArrayDeque<>();
  private final Map<Integer, List<Ping>> sent = new LinkedHashMap<>();
  private long lastSentNanos = System.nanoTime() - LONGEST_PAUSE.toNanos();

  /** {@code onApplied} runs while the tree stands at an entry that holds the nonce. */
  @SuppressWarnings("FutureReturnValueIgnored") // A ping that is lost ends only its connection.
  synchronized void add(long nonce, Runnable onApplied, Log log, ScheduledExecutorService timer) {
    if (unsent.isEmpty()) {
      long share = log.shortestSessionTimeout().toNanos() / PAUSES_PER_TIMEOUT;
      long due = lastSentNanos + Math.min(share, LONGEST_PAUSE.toNanos());
      timer.schedule(this::send, due - System.nanoTime(), NANOSECONDS);
    }
    unsent.add(new Ping(nonce, onApplied, log));
  }

  /** The server is called without the lock, which the thread that applies needs. */
  private void send() {
    takeUnsent()
        .forEach(
            (cxid, pings) -> {
              FieldWriter nonces = new FieldWriter();
              pings.forEach(ping -> nonces.i64(ping.nonce));
              pings
                  .get(pings.size() - 1)
                  .log
                  .submit
                  .accept(cxid, Ticket.multiWithPulse(nonces.toBytes()));
            });
  }

  private synchronized Map<Integer, List<Ping>> takeUnsent() {
    Map<Integer, List<Ping>> pulses = new LinkedHashMap<>();
    while (!unsent.isEmpty()) {
      List<Ping> pings = new ArrayList<>();
      while (!unsent.isEmpty() && pings.size() < MOST_NONCES) {
        pings.add(unsent.remove());
      }
      // Other replicas' pulses have no session either, and a leader's own records have the xid 0.
      pulses.put(ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE), pings);
    }
    sent.putAll(pulses);
    while (sent.size() > MOST_SENT) {
      sent.remove(sent.keySet().iterator().next());
    }
    lastSentNanos = System.nanoTime();
    return pulses;
  }

  /** Hears of each transaction, once the ledger has been given it. */
  void applied(TxnHeader header) {
    if (header.getClientId() == 0) {
      takeSent(header.getCxid()).forEach(ping -> ping.onApplied.run());
    }
  }

  private synchronized List<Ping> takeSent(int cxid) {
    return Objects.requireNonNullElse(sent.remove(cxid), List.of());
  }
}

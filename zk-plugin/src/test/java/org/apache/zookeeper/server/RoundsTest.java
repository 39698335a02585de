package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RoundsTest {
  private final Rounds rounds = new Rounds();

  @AfterEach
  void endThisThreadsBatch() {
    Wakes.release();
  }

  private static Request request(int xid) {
    return new Request(null, 1, xid, 0, null, List.of());
  }

  @Test
  void whatComesDuringARoundJoinsTheNextInOne() throws Exception {
    AtomicInteger looks = new AtomicInteger();
    rounds.waitFor(() -> looks.incrementAndGet() == 0);
    rounds.add(request(0));
    rounds.take();
    IntStream.range(1, 4).forEach(xid -> rounds.add(request(xid)));
    assertThat(rounds.take().cxid).isEqualTo(1);
    int atItsStart = looks.get();

    rounds.add(request(4));
    assertThat(List.of(rounds.take().cxid, rounds.take().cxid)).containsExactly(2, 3);
    assertThat(looks).hasValue(atItsStart);
    assertThat(rounds.take().cxid).isEqualTo(4);
    assertThat(looks).hasValueGreaterThan(atItsStart);
  }

  /** As when the ledger has no majority, and only a later proposal can give it one. */
  @Test
  void aRoundThatNeverEndsLosesAndReordersNothing() throws Exception {
    rounds.waitFor(() -> true);

    var adding =
        CompletableFuture.runAsync(
            () -> {
              for (int xid = 0; xid < 20_000; xid++) {
                Request next = request(xid);
                Wakes.batch(() -> rounds.add(next));
              }
            });
    for (int xid = 0; xid < 20_000; xid++) {
      assertThat(rounds.take().cxid).isEqualTo(xid);
    }
    adding.join();
  }
}

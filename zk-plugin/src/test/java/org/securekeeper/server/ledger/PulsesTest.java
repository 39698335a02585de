package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;

class PulsesTest {
  private final Pulses pulses = new Pulses();
  private final EmbeddedChannel loop = new EmbeddedChannel();
  private final List<Integer> logged = new ArrayList<>();
  private final List<Long> answered = new ArrayList<>();
  private int bytes;

  @Test
  void aThousandPingsCostOneEntryOfEightBytesEach() {
    for (long nonce = 0; nonce < 1000; nonce++) {
      add(nonce);
    }
    pause();
    assertThat(logged).hasSize(1);
    assertThat(bytes).isBetween(8000, 8100);
    assertThat(answered).isEmpty();
    apply(0, logged.get(0));
    assertThat(answered).hasSize(1000);
  }

  @Test
  void onlyItsOwnEntryAnswersAPingAndALostOneBlocksNoOther() {
    add(1);
    pause();
    add(2);
    pause();
    apply(7, logged.get(1));
    apply(0, 0);
    assertThat(answered).isEmpty();
    apply(0, logged.get(1));
    assertThat(answered).containsExactly(2L);
  }

  private void submit(int cxid, byte[] multi) {
    logged.add(cxid);
    bytes += multi.length;
    // A leader takes it for a write's ticket, and so logs it.
    assertThat(Ticket.behind(multi).isAttach()).isFalse();
  }

  private void add(long nonce) {
    pulses.add(
        nonce,
        () -> answered.add(nonce),
        new Pulses.Log(Duration.ofSeconds(4), this::submit),
        loop.eventLoop());
  }

  private void pause() {
    loop.advanceTimeBy(250, TimeUnit.MILLISECONDS);
    loop.runScheduledPendingTasks();
  }

  private void apply(long session, int cxid) {
    pulses.applied(new TxnHeader(session, cxid, 1, 0, OpCode.multi));
  }
}

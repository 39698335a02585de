package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CommitBatchTest {
  private final Request request = new Request(null, 1, 1, 0, null, List.of());
  private final Runnable wake = this::countWake;
  private int wakes;
  private long nanosEach;

  private final CommitBatch batch =
      new CommitBatch(
          new RequestProcessor() {
            @Override
            public void processRequest(Request request) {
              int before = wakes;
              CommitBatch.afterwards(wake);
              assertThat(wakes).isEqualTo(before);
              for (long start = System.nanoTime(); System.nanoTime() - start < nanosEach; ) {
                Thread.onSpinWait();
              }
            }

            @Override
            public void shutdown() {}
          });

  private void countWake() {
    wakes++;
  }

  @Test
  void quickRepliesShareAWakeUpAndTheLastOneIsNotForgotten() throws Exception {
    for (int i = 0; i < 1_000; i++) {
      batch.processRequest(request);
    }
    batch.flush();
    assertThat(wakes).isBetween(1, 999);
  }

  @Test
  void noReplyWaitsForARowOfSlowRequests() throws Exception {
    nanosEach = 2_000_000;
    for (int i = 1; i <= 3; i++) {
      batch.processRequest(request);
      assertThat(wakes).isEqualTo(i);
    }
  }
}

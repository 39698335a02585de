package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BatchLogTest {
  /** As a leader's does when it has run out of zxids. */
  @Test
  void aThreadCanStopTheLogInTheMiddleOfItsBatch(@TempDir Path folder) throws IOException {
    ZooKeeperServer server = new ZooKeeperServer(folder.toFile(), folder.toFile(), 2_000);
    BatchLog log = new BatchLog(server, new FinalRequestProcessor(server));
    log.start();
    assertTimeoutPreemptively(
        Duration.ofSeconds(30),
        () -> {
          while (log.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
          }
          Wakes.batch(log::shutdown);
        });
    assertThat(log.isAlive()).isFalse();
  }
}

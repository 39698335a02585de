package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import org.apache.zookeeper.server.admin.Commands;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StockSettingsTest {
  private static final int UNAVAILABLE = 503;

  @AfterEach
  void reset() {
    System.clearProperty("zookeeper.admin.restore.enabled");
  }

  @Test
  void theAdminServerCannotReplaceTheTreeBehindTheLedger() {
    try (SilentServer server = new SilentServer()) {
      assertThat(restore(server)).isNotEqualTo(UNAVAILABLE);
      StockSettings.fitTheLedger();
      assertThat(restore(server)).isEqualTo(UNAVAILABLE);
    }
  }

  private static int restore(ZooKeeperServer server) {
    return new Commands.RestoreCommand()
        .runPost(server, InputStream.nullInputStream())
        .getStatusCode();
  }
}

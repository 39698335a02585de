package org.securekeeper.server.entry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.embedded.EmbeddedChannel;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.zookeeper.server.SilentServer;
import org.junit.jupiter.api.Test;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.enclaves.EnclavePool;

class TurnTest {
  @Test
  void anErrorLeavesNoConnectionOfItsTurnWaiting() {
    Error full = new OutOfMemoryError("in a test");
    Entrance entrance =
        new Entrance(
            Backend.SOFTWARE,
            poolThatMakesNoEnclave(),
            null,
            new FrameLimits(1_000, 10, 1_000),
            null,
            null,
            () -> {
              throw full;
            },
            epoch -> {});
    try (SilentServer server = new SilentServer()) {
      List<EmbeddedChannel> channels = List.of(new EmbeddedChannel(), new EmbeddedChannel());
      for (EmbeddedChannel channel : channels) {
        channel.pipeline().addLast(new EntryHandler(entrance, channel, server.cnxn));
      }
      entrance.wakeAll();
      assertThat(entrance.connections).hasSize(2);

      assertThatThrownBy(
              () -> {
                channels.get(0).runPendingTasks();
                channels.get(0).checkException();
              })
          .isSameAs(full);

      assertThat(channels).noneMatch(EmbeddedChannel::isOpen);
      assertThat(entrance.connections).isEmpty();
    }
  }

  private static EnclavePool poolThatMakesNoEnclave() {
    var keeper = new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
    keeper.shutdown();
    return new EnclavePool(new EnclavePool.Size(2, 1, 1), () -> null, keeper);
  }
}

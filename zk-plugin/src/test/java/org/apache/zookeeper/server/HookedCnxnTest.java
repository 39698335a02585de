package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.proto.ReplyHeader;
import org.junit.jupiter.api.Test;

class HookedCnxnTest {
  @Test
  void resultsThatAreTooLargeBecomeAnErrorWithNoBody() throws IOException {
    EmbeddedChannel channel =
        new EmbeddedChannel() {
          @Override
          protected SocketAddress remoteAddress0() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
          }
        };
    NettyServerCnxnFactory factory = new NettyServerCnxnFactory();
    HookedCnxn cnxn = new HookedCnxn(channel, null, factory);
    List<ByteBuffer[]> replies = new ArrayList<>();
    cnxn.divertReplies(replies::add);
    for (boolean tooLarge : List.of(false, true)) {
      cnxn.refuseResults(results -> tooLarge);
      cnxn.sendResponse(new ReplyHeader(0, 0, 0), new MultiResponse(), "");
    }
    factory.shutdown();

    assertThat(replies).extracting(parts -> parts.length).containsExactly(3, 2);
    assertThat(replies)
        .extracting(parts -> Code.get(parts[1].getInt(12)))
        .containsExactly(Code.OK, Code.BADARGUMENTS);
  }
}

package org.securekeeper.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.Probes.eventually;
import static org.securekeeper.server.Probes.untilClosed;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.CreateRequest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** A client ends its output right behind its last bytes, as a probe in a shell's pipe does. */
class HalfCloseTest {
  enum Ends {
    TCP,
    TLS_AND_TCP
  }

  @ParameterizedTest
  @EnumSource
  void aFourLetterWordIsAnsweredAsOnStock(Ends ends) throws Exception {
    for (Cluster cluster : List.of(TestClusters.sharedStock(), TestClusters.shared())) {
      int answered = 0;
      for (int i = 0; i < 30; i++) {
        Socket tcp = Probes.plain(cluster.replica(1));
        SSLSocket tls = secure(cluster, tcp);
        tls.getOutputStream().write("ruok".getBytes(US_ASCII));
        (ends == Ends.TCP ? tcp : tls).shutdownOutput();
        answered += new String(untilClosed(tls), US_ASCII).equals("imok") ? 1 : 0;
      }
      assertThat(answered).as(cluster.getClass().getSimpleName()).isEqualTo(30);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theLastWriteTakesEffect(Ends ends) throws Exception {
    Cluster cluster = TestClusters.shared();
    try (ZooKeeper other = cluster.connect()) {
      String root = TestClusters.subtree(other);
      for (int i = 0; i < 10; i++) {
        Socket tcp = Probes.plain(cluster.replica(1));
        SSLSocket tls = secure(cluster, tcp);
        new RawSession(tls)
            .request(OpCode.create, new CreateRequest(root + "/" + i, null, OPEN_ACL_UNSAFE, 0));
        (ends == Ends.TCP ? tcp : tls).shutdownOutput();
        untilClosed(tls);
      }
      eventually().until(() -> other.getChildren(root, false).size() == 10);
    }
  }

  private static SSLSocket secure(Cluster cluster, Socket tcp) throws IOException {
    tcp.setTcpNoDelay(true);
    return (SSLSocket)
        cluster.client().tls().getSocketFactory().createSocket(tcp, "localhost", 0, true);
  }
}

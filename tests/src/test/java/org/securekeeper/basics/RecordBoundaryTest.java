package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;

import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.proto.ExistsRequest;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/**
 * kazoo reads one reply each time that its socket turns readable. A second reply in the same TLS
 * record would wait inside OpenSSL until the next ping.
 */
class RecordBoundaryTest {
  private static final int PIPELINED = 500;

  @Test
  void eachReplyEndsItsTlsRecord() throws Exception {
    assertThat(repliesThatShareARecord(TestClusters.shared())).isZero();
  }

  private static int repliesThatShareARecord(Cluster cluster) throws Exception {
    try (SSLSocket socket = cluster.client().openTls(cluster.replica(1).port())) {
      RawSession session = new RawSession(socket);
      for (int i = 0; i < PIPELINED; i++) {
        session.request(ZooDefs.OpCode.exists, new ExistsRequest("/", false));
      }
      int shared = 0;
      for (int i = 0; i < PIPELINED; i++) {
        assertThat(session.reply()).isZero();
        // The JDK decrypts one record at a time, and counts only what is left of it.
        shared += socket.getInputStream().available() > 0 ? 1 : 0;
      }
      return shared;
    }
  }
}

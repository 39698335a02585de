package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TappedSocket;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.compat.Jvm;

/** What the JDK and ZooKeeper's Java client do by default. */
class JavaClientTest {
  private static final byte SERVER_HELLO = 2;

  private final LocalCluster cluster = TestClusters.shared();

  @Test
  void theFirstKeyShareIsTaken() throws Exception {
    try (TappedSocket wire = new TappedSocket(cluster.replica(1).port());
        RawSession session = new RawSession(wire.secure(cluster.client(), "TLSv1.3"))) {
      assertThat(session.id()).isNotZero();
      // A request for another share has the form of a ServerHello, and the real one follows it.
      assertThat(wire.takeRecords()).filteredOn(JavaClientTest::isServerHello).hasSize(1);
    }
  }

  private static boolean isServerHello(ByteBuffer record) {
    return record.limit() > 4 && record.getInt(0) == (SERVER_HELLO << 24 | (record.limit() - 4));
  }

  @Test
  void aJaasClientSectionFailsOnceAndTheLogHasTheFix(@TempDir Path dir) throws Exception {
    String section =
        """
        Client {
          org.apache.zookeeper.server.auth.DigestLoginModule required username="a" password="b";
        };
        """;
    ProcessBuilder client =
        Jvm.on(System.getProperty("java.class.path"))
            .asClientOf(cluster)
            .set("zookeeper.sasl.client", true)
            .set("zookeeper.fips-mode", false)
            .set("java.security.auth.login.config", Files.writeString(dir.resolve("jaas"), section))
            .run(FirstStates.class.getName(), "localhost:" + cluster.replica(1).port());

    assertThat(Child.run(client).succeeded().out()).contains("SyncConnected, then AuthFailed");
    assertThat(Files.readString(cluster.replica(1).log()))
        .contains("JAAS", "-Dzookeeper.sasl.client=false");
  }

  /** JAAS is set for a whole JVM. */
  static final class FirstStates {
    public static void main(String[] args) throws Exception {
      BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
      try (ZooKeeper unused = new ZooKeeper(args[0], 30_000, each -> states.add(each.getState()))) {
        System.out.println(states.take() + ", then " + states.take());
      }
      System.exit(0);
    }
  }
}

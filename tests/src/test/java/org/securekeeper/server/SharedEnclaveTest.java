package org.securekeeper.server;

import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** One client sends more than a shared enclave may hold, and another never notices. */
class SharedEnclaveTest {
  private static final int MEGABYTE = 1_000_000;

  /** Past the budget of 40 MiB. */
  private static final int HOARDERS = 50;

  @Test
  void aClientThatFillsTheHeapLosesOnlyItsOwnConnections() throws Exception {
    List<RawSession> hoarders = new ArrayList<>();
    try (LocalCluster cluster =
        LocalCluster.start(
            TestClusters.options("full-heap")
                // Raw sessions send no pings, and must outlast the upload on a busy machine.
                .set("maxSessionTimeout", "120000")
                .set("securekeeper.clientsPerEnclave", "4096")
                .set("securekeeper.maxEnclaves", "1"))) {
      Replica replica = cluster.replica(1);
      ClientAccess greedy = cluster.newClient("greedy");
      try (RawSession quiet = open(cluster.client(), replica)) {
        while (hoarders.size() < HOARDERS) {
          hoarders.add(open(greedy, replica));
          // All but the end of a request, which the enclave must hold on to.
          send(
              hoarders.get(hoarders.size() - 1),
              Arrays.copyOf(new FieldWriter().i32(MEGABYTE).toBytes(), MEGABYTE));
        }
        var create =
            new CreateRequest("/a", new byte[MEGABYTE], OPEN_ACL_UNSAFE, EPHEMERAL.toFlag());
        assertThat(quiet.call(OpCode.create, create)).isZero();
        assertThat(quiet.read("/a")).hasSize(MEGABYTE);
      }
      hoarders.forEach(hoarder -> send(hoarder, new byte[1]));
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> assertThat(Files.readString(replica.log())).contains("holds the most"));
      assertThat(Mntr.read(replica, "securekeeper_enclave_deaths")).isZero();
    } finally {
      for (RawSession hoarder : hoarders) {
        hoarder.close();
      }
    }
  }

  private static RawSession open(ClientAccess client, Replica replica) throws IOException {
    return new RawSession(client.openTls(replica.port()), RawSession.Session.NEW);
  }

  private static void send(RawSession hoarder, byte[] bytes) {
    try {
      hoarder.write(bytes);
    } catch (IOException expected) {
      // The enclave may end it at any time.
    }
  }
}

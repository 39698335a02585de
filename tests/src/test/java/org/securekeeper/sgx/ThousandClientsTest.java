package org.securekeeper.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

@OnSimulator
class ThousandClientsTest {
  private static final int CLIENTS = 1000;
  private static final String UNSHARED = "--set=securekeeper.clientsPerEnclave=1";
  private static final byte[] VALUE = "for all".getBytes(UTF_8);

  @Test
  void devServesEachFromItsOwnEnclaveOfAtMostTwoMegabytes() throws Exception {
    Path dir = TestClusters.newFolder("thousand");
    int port = FreePorts.next();
    List<RawSession> sessions = new ArrayList<>();
    try (Child dev =
        Cli.spawn("dev", "--dir", dir, "--port", port, "--backend", "sgx-sim", UNSHARED)) {
      dev.awaitOutput(":" + port);
      Awaitility.await().until(() -> Files.exists(dir.resolve("connect")));
      ClientAccess client = new ClientAccess(dir.resolve("client"));
      try (ZooKeeper writer = client.connect("localhost:" + port)) {
        writer.create("/shared", VALUE, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
      }
      Path process = Path.of("/proc", Files.readString(dir.resolve("replica-1/pid")).strip());
      long before = residentBytes(process);

      while (sessions.size() < CLIENTS) {
        sessions.add(new RawSession(client.openTls(port), RawSession.Session.NEW));
        if (sessions.size() % 200 == 0) {
          // This also keeps the early sessions from expiring.
          for (RawSession session : sessions) {
            assertThat(session.read("/shared")).isEqualTo(VALUE);
          }
        }
      }

      assertThat(enclaves(process)).isGreaterThanOrEqualTo(CLIENTS);
      long each = (residentBytes(process) - before) / CLIENTS;
      System.out.println("Resident bytes for each idle client, the JVM's share included: " + each);
      assertThat(each).isLessThanOrEqualTo(2_000_000);
    } finally {
      for (RawSession session : sessions) {
        session.close();
      }
    }
  }

  private static long residentBytes(Path process) throws IOException {
    String status = Files.readString(process.resolve("status"));
    return 1024 * Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
  }

  /** The kernel's count, not the server's: only an enclave's code is anonymous and read-only. */
  private static long enclaves(Path process) throws IOException {
    return Files.readAllLines(process.resolve("maps")).stream()
        .filter(mapping -> mapping.matches("\\S+ r-xp \\S+ 00:00 0\\s*"))
        .count();
  }
}

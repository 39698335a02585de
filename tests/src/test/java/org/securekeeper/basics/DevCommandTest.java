package org.securekeeper.basics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.cluster.Nodes.read;

import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.RunningCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;

/** What scripts rely on, checked on one {@code dev} process with three replicas. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DevCommandTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Path DIR = TestClusters.newFolder("dev").resolve("it's a \\ #dir %p=$x");
  private static final int PORT = FreePorts.consecutive(3);
  private static final ClientAccess CLIENT = new ClientAccess(DIR.resolve("client"));
  private static final List<ProcessHandle> REPLICAS = new ArrayList<>();

  private static Child dev;

  @BeforeAll
  static void startDev() throws Exception {
    ProcessBuilder command =
        Cli.dev(
            "--dir",
            DIR,
            "--port",
            PORT,
            "--replicas",
            3,
            "--backend",
            TestClusters.backend(),
            "--set",
            "maxSessionTimeout=44000");
    dev = Child.start(command);
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> Files.exists(DIR.resolve("connect")) || !dev.process().isAlive());
    assertThat(DIR.resolve("connect")).as(dev.err()).exists();
    for (int id = 1; id <= 3; id++) {
      assertThat(ask(plain(id), "srvr")).as("as soon as connect appears").contains("Mode: ");
      long pid = Long.parseLong(Files.readString(DIR.resolve("replica-" + id + "/pid")).strip());
      REPLICAS.add(ProcessHandle.of(pid).orElseThrow());
    }
  }

  @AfterAll
  static void stopDev() {
    dev.close();
  }

  @Test
  void saysHowToConnect() throws Exception {
    String hosts = "127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d".formatted(PORT, PORT + 1, PORT + 2);
    assertThat(DIR.resolve("connect")).hasContent(hosts);
    dev.awaitOutput("Ctrl-C");
    assertThat(dev.out())
        .contains(hosts, DIR.resolve("client/zk-client.cfg").toString(), "NO isolation");

    String word = dev.out().replaceFirst("(?s).*securekeeper shell --dir ([^\n]*).*", "$1");
    assertThat(Child.run("sh", "-c", "printf %s " + word).out()).isEqualTo(DIR.toString());
  }

  @Test
  void eachReplicaIsAJvmOnLoopbackWithACertificateForIt() throws Exception {
    // If the backend has a guest, the command starts one of its own to try it.
    assertThat(dev.process().children())
        .filteredOn(child -> !child.info().command().orElse("").contains("securekeeper-guest"))
        .containsExactlyInAnyOrderElementsOf(REPLICAS);
    for (int id = 1; id <= 3; id++) {
      assertThat(REPLICAS.get(id - 1).info().command().orElseThrow()).endsWith("/java");
      assertThat(ListeningSockets.of(REPLICAS.get(id - 1)))
          .contains("127.0.0.1:" + (PORT + id - 1))
          .allMatch(address -> address.startsWith("127.0.0.1:"));
      try (SSLSocket socket = CLIENT.openTls(PORT + id - 1)) {
        X509Certificate certificate =
            (X509Certificate) socket.getSession().getPeerCertificates()[0];
        assertThat(certificate.getSubjectAlternativeNames())
            .containsExactlyInAnyOrder(List.of(2, "localhost"), List.of(7, "127.0.0.1"));
      }
    }
    assertThat(ListeningSockets.of(dev.process().toHandle()))
        .singleElement()
        .asString()
        .startsWith("127.0.0.1:");
  }

  @Test
  void theFolderHasClientOwnerAndHostApart() throws Exception {
    for (String name : List.of("ca.pem", "cert.pem", "key.pem", "zk-client.cfg")) {
      assertThat(DIR.resolve("client").resolve(name)).isNotEmptyFile();
    }
    try (Stream<Path> tree = Files.walk(DIR.resolve("owner"))) {
      for (Path path : tree.toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
            .as("%s", path)
            .endsWith("------");
      }
    }
    Properties config = new Properties();
    try (InputStream in = Files.newInputStream(DIR.resolve("replica-2/zoo.cfg"))) {
      config.load(in);
    }
    assertThat(config.getProperty("dataDir")).isEqualTo(DIR.resolve("replica-2/data").toString());
    assertThat(DIR.resolve("replica-2/data/version-2")).isNotEmptyDirectory();
    assertThat(DIR.resolve("replica-2/log")).isNotEmptyFile();
  }

  @Test
  void ownerCommandsWorkOnIt() {
    assertThat(Cli.run("status", "--owner", DIR.resolve("owner")).succeeded().out())
        .contains("replica-1", "replica-2", "replica-3");
  }

  @Test
  void oneAddressMayHaveMoreThanStocksSixtyConnections() throws Exception {
    List<Socket> sockets = new ArrayList<>();
    try {
      for (int i = 0; i < 65; i++) {
        sockets.add(CLIENT.openTls(PORT));
      }
      assertThat(new RawSession(sockets.get(64)).id()).isNotZero();
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }

  @Test
  void ttlAndContainerNodesAreOn() throws Exception {
    try (ZooKeeper client = CLIENT.connect("localhost:" + PORT)) {
      CreateMode ttl = CreateMode.PERSISTENT_WITH_TTL;
      assertThat(client.create("/ttl", null, OPEN_ACL_UNSAFE, ttl, new Stat(), 60_000))
          .isEqualTo("/ttl");
      assertThat(Nodes.create(client, "/container", "", CreateMode.CONTAINER))
          .isEqualTo("/container");
    }
  }

  @Test
  void srvrIsAnsweredInsideTlsToo() throws Exception {
    assertThat(ask(CLIENT.openTls(PORT), "srvr")).contains("Mode: ");
  }

  @Test
  void setReachesTheReplicas() throws Exception {
    assertThat(ask(plain(3), "conf")).contains("maxSessionTimeout=44000");
  }

  @Test
  void shellReadsCommandsOrRunsOne() throws Exception {
    try (Child shell = Cli.spawn("shell", "--dir", DIR)) {
      Outcome piped = shell.finish("create /typed 'two words'\nget /typed\n").succeeded();
      assertThat(piped.out().lines()).anyMatch(line -> line.matches("(.*\\] )?two words"));
    }
    Outcome missing =
        Child.run(Cli.command("shell", "--dir", DIR, "ls", "-R", "/missing")).failed();
    assertThat(missing.err()).contains("Node does not exist: /missing");
  }

  @Test
  void shellNeedsOnlyAClientsFolderWhereverItWasCopiedTo() throws Exception {
    Path issued = TestClusters.newFolder("issued");
    Cli.run("client", "issue", "--owner", DIR.resolve("owner"), "--name", "dev", "--out", issued)
        .succeeded();
    Path moved = Files.move(issued, issued.resolveSibling(issued.getFileName() + " moved"));
    String servers = RunningCluster.in(DIR).orElseThrow().connectString() + "/zookeeper";
    assertThat(
            Child.run(Cli.command("shell", "--client", moved, "--servers", servers, "ls", "/"))
                .succeeded()
                .out())
        .isEqualTo("[config, quota]\n");
  }

  @Test
  void aSecondDevInTheFolderIsRefused() throws Exception {
    String config = Files.readString(DIR.resolve("replica-1/zoo.cfg"));
    assertThat(Cli.run("dev", "--dir", DIR).failed().err()).contains("is in use").hasLineCount(1);
    assertThat(Cli.run("dev", "--dir", DIR, "--port", 0).failed().err()).contains("is in use");
    assertThat(DIR.resolve("replica-1/zoo.cfg")).hasContent(config);
    assertThat(DIR.resolve("connect")).content().startsWith("127.0.0.1:" + PORT);
  }

  @Test
  @Order(Order.DEFAULT + 1)
  void theOthersGoOnWhenOneReplicaIsKilled() throws Exception {
    int leader = 1;
    while (!ask(plain(leader), "srvr").contains("Mode: leader")) {
      leader++;
    }
    REPLICAS.get(leader - 1).destroyForcibly();
    dev.awaitOutput("Replica " + leader + " has ended");

    try (ZooKeeper client = CLIENT.connect(Files.readString(DIR.resolve("connect")).strip())) {
      assertThat(read(client, Nodes.create(client, "/after-kill", "served"))).isEqualTo("served");
    }
  }

  @Test
  @Order(Order.DEFAULT + 2)
  void sigtermStopsEverything() throws Exception {
    assertThat(dev.terminate().err()).doesNotContain("\tat ", "securekeeper: ");
    assertThat(REPLICAS).noneMatch(ProcessHandle::isAlive);
    assertThatThrownBy(() -> plain(1)).isInstanceOf(ConnectException.class);
    assertThat(DIR.resolve("connect")).doesNotExist();
    assertThat(Cli.run("shell", "--dir", DIR).failed().err()).contains("No cluster runs in");
  }

  private static Socket plain(int id) throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), PORT + id - 1);
  }

  private static String ask(Socket socket, String word) throws IOException {
    try (socket) {
      socket.setSoTimeout((int) PATIENCE.toMillis());
      socket.getOutputStream().write(word.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}

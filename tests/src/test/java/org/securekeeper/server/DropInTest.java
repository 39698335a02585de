package org.securekeeper.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.Probes.eventually;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** The server jar among the jars of a stock installation, and nothing else of ours. */
class DropInTest {
  private static final String OURS = "org.securekeeper.server.SecureKeeperMain";
  private static final String STOCK = "org.apache.zookeeper.server.quorum.QuorumPeerMain";
  private static final String SCRIPTS = "securekeeper.test.zookeeperBin";
  private static final String LOGGING =
      """
      <configuration>
        <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
          <encoder><pattern>%level %msg%n</pattern></encoder>
        </appender>
        <root level="INFO"><appender-ref ref="out"/></root>
      </configuration>
      """;

  private final Path home = TestClusters.newFolder("installation");
  private final int adminPort = FreePorts.next();
  private LocalCluster cluster;
  private Replica replica;

  @BeforeEach
  void install() throws Exception {
    Path built = TestClusters.checkout().resolve("zk-plugin/target");
    assertThat(built.resolve("stock-lib")).as("what mvn package builds").isDirectory();
    copy(built.resolve("stock-lib"), "*.jar", "lib");
    copy(built, "securekeeper-server-*.jar", "lib");
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path jar = Path.of(entry);
      if (jar.getFileName().toString().startsWith("logback-")) {
        Files.createSymbolicLink(home.resolve("lib").resolve(jar.getFileName()), jar);
      }
    }
    Files.writeString(Files.createDirectory(home.resolve("conf")).resolve("logback.xml"), LOGGING);
    cluster =
        LocalCluster.open(
            TestClusters.options("drop-in")
                .set("serverCnxnFactory", "org.securekeeper.server.EntryCnxnFactory")
                .set("standaloneEnabled", "false")
                .set("server.1", "127.0.0.1:" + FreePorts.next() + ":" + FreePorts.next())
                .set("admin.enableServer", "true")
                .set("admin.serverAddress", "127.0.0.1")
                .set("admin.serverPort", String.valueOf(adminPort)));
    replica = cluster.replica(1);
  }

  @AfterEach
  void stop() throws IOException {
    cluster.close();
  }

  @Test
  void servesWhenStartedAsTheStockScriptStartsIt() throws Exception {
    try (Child server = Child.start(java(OURS, "-Dcom.sun.management.jmxremote", STOCK))) {
      eventually().until(() -> replica.ask("srvr").contains("Mode"));
      try (ZooKeeper client = cluster.connect()) {
        String path = Probes.create(client, "/secret-", CreateMode.EPHEMERAL_SEQUENTIAL);
        assertThat(path).isEqualTo("/secret-0000000000");
        assertThat(admin("dump")).contains("\"/A").doesNotContain("secret");
        assertThat(admin("monitor")).contains("\"securekeeper_handshakes\" : 1");
      }
      assertThat(server.out().contains("NO ISOLATION"))
          .isNotEqualTo(TestClusters.backend().isolates());
    }
  }

  @Test
  void refusesToStartWithoutTheCounterHook() throws Exception {
    Outcome outcome = Child.run(java(STOCK));
    assertThat(outcome.exit()).isNotZero();
    assertThat(outcome.out()).contains("The counter hook is missing");
  }

  @Test
  void refusesAPortAroundTheEnclaveWithOneLine() throws Exception {
    Outcome outcome = Child.run(java("-Dzookeeper.client.portUnification=true", OURS));
    assertThat(outcome.exit()).isEqualTo(2);
    assertThat(outcome.err().lines()).singleElement().asString().contains("portUnification");
  }

  @Test
  @EnabledIfSystemProperty(
      named = SCRIPTS,
      matches = ".+",
      disabledReason = "needs the bin folder of a ZooKeeper release")
  void runsUnderTheStockScript() throws Exception {
    copy(Path.of(System.getProperty(SCRIPTS)), "zk*.sh", "bin");
    Path conf = home.resolve("conf");
    Files.copy(replica.config(), conf.resolve("zoo.cfg"));
    Files.writeString(
        conf.resolve("zookeeper-env.sh"),
        "SERVER_JVMFLAGS=\"$SERVER_JVMFLAGS $JVMFLAGS " + OURS + "\"\n");
    try {
      assertThat(script("start").out()).contains("STARTED");
      eventually().until(() -> script("status").out().contains("Mode: leader"));
      try (ZooKeeper client = cluster.connect()) {
        assertThat(Probes.create(client, "/n", CreateMode.PERSISTENT_SEQUENTIAL))
            .isEqualTo("/n0000000000");
      }
    } finally {
      assertThat(script("stop").out()).contains("STOPPED");
    }
    eventually().until(() -> script("status").exit() == 1);
  }

  private Outcome script(String command) throws Exception {
    return Child.run("bash", home.resolve("bin/zkServer.sh"), command);
  }

  private ProcessBuilder java(String... words) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", home + "/conf:" + home + "/lib/*"));
    command.addAll(List.of(words));
    command.add(replica.config().toString());
    return new ProcessBuilder(command);
  }

  private String admin(String command) throws IOException {
    URI address = URI.create("http://127.0.0.1:" + adminPort + "/commands/" + command);
    try (InputStream answer = address.toURL().openStream()) {
      return new String(answer.readAllBytes(), UTF_8);
    }
  }

  private void copy(Path from, String glob, String folder) throws IOException {
    Path to = Files.createDirectories(home.resolve(folder));
    try (DirectoryStream<Path> files = Files.newDirectoryStream(from, glob)) {
      for (Path file : files) {
        Files.createSymbolicLink(to.resolve(file.getFileName()), file.toAbsolutePath());
      }
    }
  }
}

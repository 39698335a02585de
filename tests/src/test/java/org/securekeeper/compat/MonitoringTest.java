package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

/** Four-letter words, the admin server, Prometheus and JMX work, and show stored names only. */
class MonitoringTest {
  private static final String NAME = "marked-name";
  private static final int ADMIN_PORT = FreePorts.next();
  private static final int METRICS_PORT = FreePorts.next();
  private static final int JMX_PORT = FreePorts.next();

  private static LocalCluster cluster;
  private static ZooKeeper client;
  private static String storedPath;

  @BeforeAll
  static void watchAnEphemeralNode() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("monitoring")
                .set("admin.enableServer", "true")
                .set("admin.serverAddress", "127.0.0.1")
                .set("admin.serverPort", Integer.toString(ADMIN_PORT))
                .set(
                    "metricsProvider.className",
                    "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider")
                .set("metricsProvider.httpHost", "127.0.0.1")
                .set("metricsProvider.httpPort", Integer.toString(METRICS_PORT))
                .jvmFlags(
                    "-Dcom.sun.management.jmxremote.port=" + JMX_PORT,
                    "-Dcom.sun.management.jmxremote.host=127.0.0.1",
                    "-Dcom.sun.management.jmxremote.authenticate=false",
                    "-Dcom.sun.management.jmxremote.ssl=false",
                    "-Djava.rmi.server.hostname=127.0.0.1"));
    client = cluster.connect();
    client.create("/" + NAME, NAME.getBytes(UTF_8), Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
    client.exists("/" + NAME, true);
    storedPath = cluster.replica(1).ask("wchp").lines().findFirst().orElseThrow();
    assertThat(storedPath).matches("/[\\w-]{44}");
  }

  @AfterAll
  static void stop() throws Exception {
    client.close();
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({
    "ruok, imok",
    "isro, rw",
    "srvr, Mode: standalone",
    "stat, Clients:",
    "conf, clientPort=",
    "cons, sid=0x",
    "envi, java.version=",
    "dirs, datadir_size",
    "mntr, zk_znode_count",
    "wchs, Total watches:1",
    "wchc, STORED",
    "wchp, STORED",
    "dump, STORED",
    "crst, reset",
    "srst, reset"
  })
  void fourLetterWordsInPlainAndInsideTls(String word, String expected) throws Exception {
    Replica replica = cluster.replica(1);

    for (String answer : new String[] {replica.ask(word), replica.askInTls(word)}) {
      assertThat(answer).contains(expected.replace("STORED", storedPath)).doesNotContain(NAME);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "monitor, znode_count", "connections, session_id", "configuration, client_port",
    "dump, STORED", "watches, STORED", "watches_by_path, STORED"
  })
  void theAdminServer(String command, String expected) throws Exception {
    URI uri = URI.create("http://127.0.0.1:" + ADMIN_PORT + "/commands/" + command);

    try (InputStream answer = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      assertThat(new String(answer.readAllBytes(), UTF_8))
          .contains(expected.replace("STORED", storedPath))
          .doesNotContain(NAME);
    }
  }

  @ParameterizedTest
  @CsvSource({"alerts.yaml", "grafana-dashboard.json"})
  void prometheusGetsEveryMetricThatOurFilesRead(String name) throws Exception {
    String file = Files.readString(TestClusters.checkout().resolve("deploy/prometheus/" + name));
    URI uri = URI.create("http://127.0.0.1:" + METRICS_PORT + "/metrics");

    try (InputStream answer = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      String metrics = new String(answer.readAllBytes(), UTF_8);
      assertThat(metrics).contains("\nsecurekeeper_quorum 1.0").doesNotContain(NAME);
      assertThat(Pattern.compile("securekeeper_\\w+").matcher(file).results())
          .isNotEmpty()
          .allSatisfy(used -> assertThat(metrics).contains("\n" + used.group() + " "));
    }
  }

  @Test
  void theOwnerConcealsAPathAndRevealsEveryOneInAHostsText() throws Exception {
    String odd = "/" + NAME + "/Zoë $1 \\ " + "long".repeat(9);
    String quota = "/zookeeper/quota" + odd + "/zookeeper_limits";
    List<String> stored =
        Cli.run("conceal", "--owner", cluster.ownerDir(), "/" + NAME, odd, quota)
            .succeeded()
            .out()
            .lines()
            .toList();
    assertThat(stored).first().isEqualTo(storedPath);
    String damaged = "/A" + "x".repeat(43);
    String text = "%s\r\n{\"%s\":[%s]} %s%s, /var/lib%s %s.";
    String dump = cluster.replica(1).ask("dump");

    ProcessBuilder command = Cli.command("reveal", "--owner", cluster.ownerDir());
    command.environment().put("LC_ALL", "C.UTF-8");
    try (Child reveal = Child.start(command)) {
      String input =
          text.formatted(
              dump, stored.get(1), stored.get(2), storedPath, damaged, damaged, storedPath);
      assertThat(reveal.finish(input).succeeded().out())
          .isEqualTo(
              text.formatted(
                  dump.replace(storedPath, "/" + NAME),
                  odd,
                  quota,
                  "/" + NAME,
                  damaged,
                  damaged,
                  "/" + NAME));
    }
    assertThat(Cli.run("conceal", "--owner", cluster.ownerDir(), "a/").failed().err())
        .contains("Bad path 'a/'", "such as /app");
  }

  @Test
  @SuppressWarnings("BanJNDI") // The registry is that of this test's own server.
  void jmx() throws Exception {
    var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + JMX_PORT + "/jmxrmi");
    StringBuilder shown = new StringBuilder();

    try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
      MBeanServerConnection beans = connector.getMBeanServerConnection();
      for (ObjectName bean :
          beans.queryNames(new ObjectName("org.apache.ZooKeeperService:*"), null)) {
        String[] names =
            Arrays.stream(beans.getMBeanInfo(bean).getAttributes())
                .map(MBeanAttributeInfo::getName)
                .toArray(String[]::new);
        for (var attribute : beans.getAttributes(bean, names).asList()) {
          shown.append(
              Arrays.deepToString(new Object[] {attribute.getName(), attribute.getValue()}));
        }
      }
    }

    assertThat(shown).contains("[EphemeralNodes, [" + storedPath + "]]").doesNotContain(NAME);
  }
}

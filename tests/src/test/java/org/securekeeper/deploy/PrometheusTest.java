package org.securekeeper.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.KeeperException.DataInconsistencyException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.RollbackHost;
import org.securekeeper.admin.dev.RollbackHost.Order;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** A real Prometheus scrapes two clusters, and runs our alerts and our dashboard's queries. */
@Tag("deploy")
class PrometheusTest {
  private static final Path FILES = TestClusters.checkout().resolve("deploy/prometheus");

  private final int web = FreePorts.next();
  private final int crashing = FreePorts.consecutive(3);
  private final int lying = FreePorts.consecutive(3);

  @Test
  void healthIsQuietAndEachTroubleFires(@TempDir Path dir) throws Exception {
    try (LocalCluster first = LocalCluster.start(options(crashing).afterCrash(AfterCrash.ASK));
        LocalCluster second = LocalCluster.start(options(lying).mainClass(RollbackHost.class));
        Child unused = prometheus(dir)) {
      // The two clusters' bundles then have different serials.
      Cli.run("keys", "rotate", "--owner", second.ownerDir()).succeeded();
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> query("count_over_time(securekeeper_serving[1m]) > 10").size() == 6);
      assertThat(query("ALERTS{alertname!='SecureKeeperNoIsolation'}")).isEmpty();
      assertThat(dashboard())
          .isNotEmpty()
          .allSatisfy(it -> assertThat(query(it)).as(it).hasSize(6));

      try (ZooKeeper client = second.connect(second.replica(3))) {
        Nodes.create(client, "/password", "old");
        Order.REMEMBER.giveTo(second.replica(3));
        Nodes.write(client, "/password", "new");
        Order.ROLL_BACK.giveTo(second.replica(3));
        assertThatThrownBy(() -> Nodes.read(client, "/password"))
            .isInstanceOf(DataInconsistencyException.class);
      }
      awaitAlert("Lie", lying);

      first.replica(1).kill();
      first.replica(2).kill();
      awaitAlert("NoQuorum", crashing);
      first.replica(1).start();
      first.replica(2).start();
      awaitAlert("AwaitsRecovery", crashing);
    }
  }

  private static ClusterOptions options(int firstPort) {
    return TestClusters.options("prometheus")
        .replicas(3)
        .set(
            "metricsProvider.className",
            "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider")
        .set("metricsProvider.httpHost", "127.0.0.1")
        .editConfig((id, it) -> it.put("metricsProvider.httpPort", "" + (firstPort + id - 1)));
  }

  private Child prometheus(Path dir) throws IOException {
    String config =
        """
        global: {scrape_interval: 1s, evaluation_interval: 1s}
        rule_files: ['%s']
        scrape_configs: [{job_name: securekeeper, static_configs: [%s, %s]}]
        """
            .formatted(FILES.resolve("alerts.yaml"), targets(crashing), targets(lying));
    return Child.start(
        new ProcessBuilder(
            "prometheus",
            "--config.file=" + Files.writeString(dir.resolve("prometheus.yaml"), config),
            "--storage.tsdb.path=" + dir.resolve("data"),
            "--web.listen-address=127.0.0.1:" + web));
  }

  private static String targets(int first) {
    return "{targets: ['127.0.0.1:%d', '127.0.0.1:%d', '127.0.0.1:%d'], labels: {cluster: c%1$d}}"
        .formatted(first, first + 1, first + 2);
  }

  private static List<String> dashboard() throws IOException {
    return JsonParser.parseString(Files.readString(FILES.resolve("grafana-dashboard.json")))
        .getAsJsonObject()
        .getAsJsonArray("panels")
        .asList()
        .stream()
        .flatMap(panel -> panel.getAsJsonObject().getAsJsonArray("targets").asList().stream())
        .map(target -> target.getAsJsonObject().get("expr").getAsString())
        .toList();
  }

  /** It must fire for that cluster alone. */
  private void awaitAlert(String name, int cluster) throws IOException {
    String alert = "ALERTS{alertname='SecureKeeper" + name + "',";
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> !query(alert + "alertstate='firing',cluster='c" + cluster + "'}").isEmpty());
    assertThat(query(alert + "cluster!='c" + cluster + "'}")).isEmpty();
  }

  private List<JsonElement> query(String expression) throws IOException {
    String url = "http://127.0.0.1:" + web + "/api/v1/query?query=";
    URI uri = URI.create(url + URLEncoder.encode(expression, UTF_8));
    try (InputStream in = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      JsonArray result =
          JsonParser.parseString(new String(in.readAllBytes(), UTF_8))
              .getAsJsonObject()
              .getAsJsonObject("data")
              .getAsJsonArray("result");
      return result.asList();
    }
  }
}

package org.securekeeper.foreign;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.provision.Endpoint;

/** ClickHouse has a ZooKeeper client of its own, which checks the length of every reply. */
@Tag("third-party")
class ClickHouseTest extends PaddedCluster {
  private static final String SERVER = "/usr/sbin/clickhouse-server";
  private static final Path SCRIPTS = Toolchain.SOURCES.resolve("python/clickhouse");

  /** A current ClickHouse, embedded in Python. That build cannot replicate, but it has TLS. */
  @ParameterizedTest
  @CsvSource({"TLS, false", "TLS, true", "PROXY, false", "PROXY, true"})
  void keepsTablesInZooKeeper(Way way, boolean padded) throws Exception {
    Path python = embeddedClickHouse();
    Path dir = TestClusters.newFolder("clickhouse");
    String root = newRoot(padded);
    String config =
        """
        <clickhouse>
          %s
          <openSSL><client>
            <caConfig>%2$s/ca.pem</caConfig>
            <certificateFile>%2$s/cert.pem</certificateFile>
            <privateKeyFile>%2$s/key.pem</privateKeyFile>
            <loadDefaultCAFile>false</loadDefaultCAFile>
            <verificationMode>strict</verificationMode>
            <invalidCertificateHandler><name>RejectCertificateHandler</name></invalidCertificateHandler>
          </client></openSSL>
          <keeper_map_path_prefix>%3$s</keeper_map_path_prefix>
          <send_crash_reports><enabled>false</enabled></send_crash_reports>
        </clickhouse>
        """
            .formatted(zooKeeper(way), cluster.client().dir(), root);
    ProcessBuilder command =
        new ProcessBuilder(
            python.toString(),
            SCRIPTS.resolve("tables.py").toString(),
            Files.writeString(dir.resolve("config.xml"), config).toString(),
            dir.resolve("data").toString(),
            root);
    command.environment().put("AWS_EC2_METADATA_DISABLED", "true");

    assertThat(Child.run(command).succeeded().out().strip()).isEqualTo("3,1101");
    assertThat(zk.getChildren(root + "/map/data", false)).hasSize(3);
  }

  /** Debian's server has no TLS for ZooKeeper. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void twoServersReplicateATable(boolean padded) throws Exception {
    Toolchain.require("ClickHouse (Debian: clickhouse-server)", "test", "-x", SERVER);
    String table =
        "CREATE TABLE t (n UInt32) ENGINE = ReplicatedMergeTree('%s/t', '%s') ORDER BY n";
    String root = newRoot(padded);
    int first = FreePorts.next();
    int second = FreePorts.next();
    try (Child one = server(first);
        Child two = server(second)) {
      one.awaitOutput("Ready for connections");
      two.awaitOutput("Ready for connections");
      ask(first, table.formatted(root, "first"));
      ask(second, table.formatted(root, "second"));
      ask(first, "INSERT INTO t VALUES (1), (2), (3)");
      // ClickHouse finds this block's hash in ZooKeeper, and drops the block.
      ask(first, "INSERT INTO t VALUES (1), (2), (3)");
      ask(second, "INSERT INTO t VALUES (10)");
      for (int port : new int[] {first, second}) {
        ask(port, "SYSTEM SYNC REPLICA default.t");
        assertThat(ask(port, "SELECT sum(n) FROM t")).isEqualTo("16\n");
      }
    }
  }

  private static String zooKeeper(Way way) {
    Endpoint server = Endpoint.parse(hosts(way));
    return "<zookeeper><node><host>%s</host><port>%d</port>%s</node></zookeeper>"
        .formatted(server.host(), server.port(), way == Way.TLS ? "<secure>1</secure>" : "");
  }

  private static Path embeddedClickHouse() throws IOException, InterruptedException {
    Path venv = Toolchain.target("clickhouse");
    Path python = venv.resolve("bin/python");
    if (!Files.exists(python)) {
      Child.run("python3", "-m", "venv", venv).succeeded();
    }
    // Its dependencies are for data frames, which the script does not use.
    Child.run(
            python,
            "-m",
            "pip",
            "install",
            "-q",
            "--disable-pip-version-check",
            "--no-deps",
            "-r",
            SCRIPTS.resolve("requirements.txt"))
        .succeeded();
    return python;
  }

  private static Child server(int port) throws IOException {
    Path dir = TestClusters.newFolder("clickhouse");
    String config =
        """
        <yandex>
          %s
          <logger><console>1</console><level>information</level></logger>
          <listen_host>127.0.0.1</listen_host>
          <http_port>%d</http_port>
          <tcp_port>%d</tcp_port>
          <interserver_http_host>127.0.0.1</interserver_http_host>
          <interserver_http_port>%d</interserver_http_port>
          <path>%s/</path>
          <mark_cache_size>67108864</mark_cache_size>
          <users_config>config.xml</users_config>
          <profiles><default/></profiles>
          <quotas><default/></quotas>
          <users><default>
            <password/><profile>default</profile><quota>default</quota>
            <networks><ip>127.0.0.1</ip></networks>
          </default></users>
        </yandex>
        """
            .formatted(zooKeeper(Way.PROXY), port, FreePorts.next(), FreePorts.next(), dir);
    Path file = Files.writeString(dir.resolve("config.xml"), config);
    return Child.start(new ProcessBuilder(SERVER, "--config-file=" + file).directory(dir.toFile()));
  }

  private static String ask(int port, String sql) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port))
            .version(HttpClient.Version.HTTP_1_1)
            .timeout(Duration.ofSeconds(40))
            .POST(HttpRequest.BodyPublishers.ofString(sql))
            .build();
    var response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return response.body();
  }
}

package org.securekeeper.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;

/** Two PostgreSQL servers under Patroni, one on TLS and one behind the proxy. */
@Tag("third-party")
class PatroniTest extends PaddedCluster {
  private static final String POSTGRES = "ls -d /usr/lib/postgresql/*/bin/initdb";

  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theStandbyTakesOverWithTheData(boolean padded) throws Exception {
    Toolchain.require("Patroni (Debian: patroni, python3-kazoo)", "patroni", "--version");
    Toolchain.require("PostgreSQL (Debian: postgresql)", "sh", "-c", POSTGRES);
    for (String file : List.of("ca.pem", "cert.pem", "key.pem")) {
      Files.copy(cluster.client().dir().resolve(file), dir.resolve(file));
    }
    String root = newRoot(padded);
    int first = FreePorts.next();
    int second = FreePorts.next();
    try (Child leader = patroni("first", Way.TLS, root, first)) {
      leader.awaitOutput("the leader with the lock");
      sql(first, "CREATE TABLE t AS SELECT 42 AS n").succeeded();
      try (Child standby = patroni("second", Way.PROXY, root, second)) {
        standby.awaitOutput("following a leader (first)");
        assertThat(zk.getData(root + "/db/leader", false, null)).asString(UTF_8).isEqualTo("first");

        leader.terminate();

        await()
            .atMost(Duration.ofMinutes(2))
            .until(() -> sql(second, "UPDATE t SET n = n + 1 RETURNING n").out().startsWith("43"));
        assertThat(zk.getData(root + "/db/leader", false, null))
            .asString(UTF_8)
            .isEqualTo("second");
        standby.terminate();
      }
    }
  }

  private static Outcome sql(int port, String sql) throws IOException, InterruptedException {
    return Child.run("psql", "-XAt", "-h", "127.0.0.1", "-p", port, "-U", "postgres", "-c", sql);
  }

  private Child patroni(String name, Way way, String root, int port) throws Exception {
    Path initdb = Path.of(Child.run("sh", "-c", POSTGRES).out().lines().findFirst().orElseThrow());
    String tls = ", use_ssl: true, cacert: ca.pem, cert: cert.pem, key: key.pem";
    String config =
        """
        scope: db
        namespace: %s
        name: %s
        zookeeper: {hosts: ['%s']%s}
        restapi: {listen: '127.0.0.1:%5$d', connect_address: '127.0.0.1:%5$d'}
        watchdog: {mode: 'off'}
        bootstrap:
          dcs: {ttl: 30, loop_wait: 2, retry_timeout: 10}
          initdb: [no-sync]
          pg_hba: ['host all all 127.0.0.1/32 trust', 'host replication all 127.0.0.1/32 trust']
        postgresql:
          listen: '127.0.0.1:%6$d'
          connect_address: '127.0.0.1:%6$d'
          data_dir: '%7$s/%2$s'
          pgpass: '%7$s/%2$s.pgpass'
          bin_dir: '%8$s'
          basebackup: {checkpoint: fast}
          parameters: {unix_socket_directories: '%7$s', shared_buffers: 16MB}
          authentication: {superuser: {username: postgres}, replication: {username: replicator}}
        """
            .formatted(
                root,
                name,
                hosts(way),
                way == Way.TLS ? tls : "",
                FreePorts.next(),
                port,
                dir,
                initdb.getParent());
    Path file = Files.writeString(dir.resolve(name + ".yml"), config);
    List<String> words = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      // PostgreSQL refuses to run as root.
      Child.run("chown", "-R", "nobody", dir).succeeded();
      words.addAll(List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"));
    }
    words.addAll(List.of("patroni", file.toString()));
    ProcessBuilder command = new ProcessBuilder(words).directory(dir.toFile());
    command.environment().put("HOME", dir.toString());
    return Child.start(command);
  }
}

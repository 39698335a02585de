package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.DataTree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** Folders that the released servers themselves write. {@link RoundTripTest} has 3.9. */
class OlderReleasesTest {
  @ParameterizedTest
  @CsvSource({"3.5.10,''", "3.6.4,gz", "3.7.2,snappy", "3.8.4,''"})
  void itReadsWhatTheyWrote(String version, String compression) throws Exception {
    ClusterOptions options =
        TestClusters.options("zookeeper-" + version)
            .jvmFlags("-cp", classPath(version))
            .set("serverCnxnFactory", "org.apache.zookeeper.server.NIOServerCnxnFactory")
            .set("snapshot.compression.method", compression);
    StockData stock = StockData.write(options);
    assertThat(stock.version()).contains(version);
    assertThat(Folders.newest(stock.dataDir(), "snapshot").toString()).endsWith(compression);
    Path owner = Fixture.copy().owner();
    Path encrypted = Folders.unused();

    Outcome outcome = Folders.migrate("encrypt", owner, stock.dataDir(), encrypted).succeeded();

    assertThat(outcome.err()).doesNotContain("Note:");
    assertThat(Listing.of(Folders.migrated("decrypt", owner, encrypted)))
        .isEqualTo(stock.listing());
  }

  @Test
  void aQuietServerOfVersion34HasAWholeLogAndNoSnapshot() throws Exception {
    Path dataDir = Folders.unused();
    int port = FreePorts.next();
    Path config = TestClusters.newFolder("zookeeper-3.4").resolve("zoo.cfg");
    Files.writeString(
        config,
        "dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\npreAllocSize=64\n"
            .formatted(dataDir, port));
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    String main = "org.apache.zookeeper.server.ZooKeeperServerMain";
    try (Child server =
            Child.start(
                new ProcessBuilder(
                    "" + java,
                    "-Dzookeeper.jmx.log4j.disable=true",
                    "-cp",
                    classPath("3.4.14"),
                    main,
                    "" + config));
        ZooKeeper client = new ZooKeeper("127.0.0.1:" + port, 30_000, event -> {})) {
      await().atMost(Duration.ofMinutes(1)).until(() -> client.getState().isConnected());
      Nodes.create(client, "/app", "first", CreateMode.PERSISTENT);
      Nodes.create(client, "/app/n-", "job", CreateMode.PERSISTENT_SEQUENTIAL);
      client.multi(List.of(Op.setData("/app", "second".getBytes(UTF_8), 0)));
      assertThat(server.process().isAlive()).isTrue();
    }
    Path files = dataDir.resolve("version-2");
    assertThat(files.toFile().list()).containsExactly("log.1");
    Path owner = Fixture.copy().owner();

    DataTree tree =
        Folders.load(
            Folders.migrated("decrypt", owner, Folders.migrated("encrypt", owner, dataDir)));

    assertThat(tree.getNode("/app").getData()).asString(UTF_8).isEqualTo("second");
    assertThat(tree.getNode("/app/n-0000000000").getData()).asString(UTF_8).isEqualTo("job");
    assertThat(tree.getNode("/app").stat.getCversion()).isOne();
    Files.move(files.resolve("log.1"), files.resolve("log.5"));
    assertThat(Folders.migrate("encrypt", owner, dataDir, Folders.unused()).failed().err())
        .contains("no snapshot, and no log that starts from an empty tree");
  }

  private static String classPath(String version) {
    Path releases = TestClusters.checkout().resolve("tests/target/zookeeper-releases");
    Stream<String> old =
        Stream.of("zookeeper-", "zookeeper-jute-")
            .map(name -> releases.resolve(name + version + ".jar").toString());
    Stream<String> rest =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !Path.of(entry).getFileName().toString().startsWith("zookeeper-"));
    return Stream.concat(old, rest).collect(Collectors.joining(File.pathSeparator));
  }
}

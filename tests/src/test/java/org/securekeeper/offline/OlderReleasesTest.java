package org.securekeeper.offline;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.ClusterOptions;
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

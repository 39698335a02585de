package org.securekeeper.basics;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Cli;

/** What {@code dev} cannot do gets one clear line, and changes nothing. */
@Timeout(120) // A dev that is not refused runs for ever.
class DevRefusalsTest {
  /** Format 1 of the folder's own file, as released. */
  private static final String THREE_REPLICAS =
      """
      securekeeper.local-cluster=1
      kind=securekeeper
      replicas=3
      observers=0
      port=12345
      backend=software
      """;

  @TempDir Path parent;

  @Test
  void aBusyPort() throws Exception {
    int first = FreePorts.consecutive(3);
    try (ServerSocket busy = new ServerSocket(first + 2, 0, InetAddress.getLoopbackAddress())) {
      String error = "Cannot listen on port " + busy.getLocalPort();
      assertRefused(error, "--dir", parent.resolve("new"), "--port", first, "--replicas", 3);
      assertRefused(error, "--dir", used(THREE_REPLICAS), "--port", first);
    }
  }

  @Test
  void aFolderThatHoldsSomethingElse() throws Exception {
    Path file = Files.writeString(parent.resolve("thesis.txt"), "Chapter 1");
    assertRefused("holds files that are not a local cluster's", "--dir", parent, "--port", 0);
    assertRefused("is not a folder", "--dir", file, "--port", 0);
  }

  @Test
  void anotherSizeThanTheFolderHas() throws Exception {
    assertRefused(
        "was made with --replicas 3", "--dir", used(THREE_REPLICAS), "--port", 0, "--replicas", 1);
  }

  @Test
  void keysOfAHardwareClusterWithoutHardware() throws Exception {
    Path dir = used(THREE_REPLICAS.replace("software", "sgx"));
    assertRefused(
        "was made with --backend sgx", "--dir", dir, "--port", 0, "--backend", "software");
  }

  @Test
  void aFolderOfALaterFormatOrADamagedOne() throws Exception {
    Path later = used(THREE_REPLICAS.replace("cluster=1", "cluster=2"));
    assertRefused("a later SecureKeeper", "--dir", later, "--port", 0);
    assertRefused("is damaged", "--dir", used(THREE_REPLICAS.replace("=3", "=three")), "--port", 0);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, from 1 to 15 replicas",
    "16, 0, from 1 to 15 replicas",
    "3, 65534, from 1 to 65533",
    "1, -1, from 1 to 65535"
  })
  void numbersOutOfRange(int replicas, int port, String error) throws Exception {
    assertRefused(error, "--dir", parent.resolve("new"), "--replicas", replicas, "--port", port);
  }

  @Test
  void aReplicaThatCannotStartIsReportedWithItsReason() {
    String error =
        Cli.run("dev", "--dir", parent, "--port", 0, "--set", "securekeeper.colour=red")
            .failed()
            .err();
    assertThat(error).contains("Replica 1 ended before it served", "securekeeper.colour");
    assertThat(parent.resolve("connect")).doesNotExist();
  }

  private Path used(String properties) throws Exception {
    Path dir = Files.createTempDirectory(parent, "used");
    Files.writeString(dir.resolve("cluster.properties"), properties);
    Files.createFile(dir.resolve("cluster.lock"));
    return dir;
  }

  private void assertRefused(String error, Object... options) throws Exception {
    Map<Path, String> before = timesOfChange();
    Object[] args = Stream.concat(Stream.of("dev"), Stream.of(options)).toArray();
    assertThat(Cli.run(args).failed().err())
        .startsWith("securekeeper: ")
        .contains(error)
        .hasLineCount(1);
    assertThat(timesOfChange()).isEqualTo(before);
  }

  private Map<Path, String> timesOfChange() throws Exception {
    Map<Path, String> times = new TreeMap<>();
    try (Stream<Path> tree = Files.walk(parent)) {
      for (Path path : tree.toList()) {
        times.put(path, Files.getLastModifiedTime(path).toString());
      }
    }
    return times;
  }
}

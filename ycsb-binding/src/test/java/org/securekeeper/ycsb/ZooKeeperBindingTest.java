package org.securekeeper.ycsb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import site.ycsb.ByteIterator;
import site.ycsb.Client;
import site.ycsb.DBException;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;

class ZooKeeperBindingTest {
  private static final Properties CONNECTION = new Properties();
  private static final ZooKeeperBinding DB = new ZooKeeperBinding();
  private static LocalCluster cluster;

  @BeforeAll
  static void start(@TempDir Path dir) throws Exception {
    cluster = LocalCluster.start(ClusterOptions.in(dir).quickStart());
    CONNECTION.setProperty(ZooKeeperBinding.CONNECT_STRING, cluster.connectString());
    CONNECTION.setProperty(
        ZooKeeperBinding.CLIENT_CONFIG, cluster.client().dir().resolve("zk-client.cfg").toString());
    DB.setProperties(CONNECTION);
    DB.init();
  }

  @AfterAll
  static void stop() throws IOException {
    DB.cleanup();
    cluster.close();
  }

  @Test
  void insertsReadsUpdatesAndDeletes() {
    assertThat(DB.insert("t", "k", fields(Map.of("a", "1", "größe", "")))).isSameAs(Status.OK);
    assertThat(DB.insert("t", "k", Map.of()).getName()).isEqualTo("NODEEXISTS");
    assertThat(DB.update("t", "k", fields(Map.of("a", "2")))).isSameAs(Status.OK);

    assertThat(read("k", null)).isEqualTo(Map.of("a", "2", "größe", ""));
    assertThat(read("k", Set.of("a"))).isEqualTo(Map.of("a", "2"));

    assertThat(DB.delete("t", "k")).isSameAs(Status.OK);
    assertThat(DB.read("t", "k", null, new HashMap<>())).isSameAs(Status.NOT_FOUND);
    assertThat(DB.update("t", "k", Map.of())).isSameAs(Status.NOT_FOUND);
  }

  @Test
  void concurrentUpdatesLoseNoField() throws Exception {
    DB.insert("t", "shared", Map.of());
    List<Callable<Status>> updates = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      Map<String, ByteIterator> field = fields(Map.of("field" + i, "x"));
      updates.add(() -> DB.update("t", "shared", field));
    }
    ExecutorService threads = Executors.newFixedThreadPool(4);
    for (Future<Status> update : threads.invokeAll(updates)) {
      assertThat(update.get()).isSameAs(Status.OK);
    }
    threads.shutdown();

    assertThat(read("shared", null)).hasSize(40);
  }

  @Test
  void saysWhatItCannotDo() {
    assertThat(DB.scan("t", "k", 1, null, null)).isSameAs(Status.NOT_IMPLEMENTED);
    assertThat(DB.insert("t", "a/b", Map.of())).isSameAs(Status.BAD_REQUEST);
    assertThat(DB.insert("t", "..", Map.of())).isSameAs(Status.BAD_REQUEST);
    assertThat(DB.read("zookeeper", "quota", null, new HashMap<>()))
        .isSameAs(Status.UNEXPECTED_STATE);
    assertThatThrownBy(new ZooKeeperBinding()::init)
        .isInstanceOf(DBException.class)
        .hasMessageContaining(ZooKeeperBinding.CONNECT_STRING);
  }

  @Test
  void recordsKeepTheirFormat() throws IOException {
    byte[] stored = HexFormat.of().parseHex("01" + "0000000161" + "000000020708");

    assertThat(RecordFormat.encode(Map.of("a", new byte[] {7, 8}))).isEqualTo(stored);
    assertThat(RecordFormat.decode(stored).get("a")).containsExactly(7, 8);
    for (int length = 2; length < stored.length; length++) {
      byte[] cut = Arrays.copyOf(stored, length);
      assertThatThrownBy(() -> RecordFormat.decode(cut)).isInstanceOf(IOException.class);
    }
  }

  @Test
  void ycsbsOwnClientLoadsAndVerifiesAShippedWorkload() throws Exception {
    assertThat(ycsb("-load")).contains("[INSERT], Return=OK, 20");
    assertThat(ycsb("-t")).contains("[VERIFY], Return=OK, 50", "[READ-MODIFY-WRITE], Operations");
  }

  private static String ycsb(String phase) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(Client.class.getName(), phase, "-db", ZooKeeperBinding.class.getName()));
    command.addAll(List.of("-P", "workloads/workloadf"));
    command.addAll(List.of("-p", "recordcount=20", "-p", "operationcount=50"));
    CONNECTION.forEach((key, value) -> command.addAll(List.of("-p", key + "=" + value)));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  private static Map<String, ByteIterator> fields(Map<String, String> values) {
    return StringByteIterator.getByteIteratorMap(values);
  }

  private static Map<String, String> read(String key, Set<String> fields) {
    Map<String, ByteIterator> result = new HashMap<>();
    assertThat(DB.read("t", key, fields, result)).isSameAs(Status.OK);
    return StringByteIterator.getStringMap(result);
  }
}

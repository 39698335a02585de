package org.securekeeper.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.trail.AuditTrail;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** One shared enclave serves three clients, so that its records are one chain. */
class AuditTrailTest {
  private static final String DB = "/secrets/marked-name";
  private static final String FIRST_FILE = "0000000000000000.trail";

  private static PolicyCluster host;
  private static Path replica;
  private static Path trail;

  @TempDir Path dir;

  @BeforeAll
  static void record() throws Exception {
    try (LocalCluster cluster =
        LocalCluster.start(
            TestClusters.options("trail")
                .set("securekeeper.clientsPerEnclave", "16")
                .set("securekeeper.maxEnclaves", "1"))) {
      host = new PolicyCluster(cluster);
      replica = cluster.replica(1).dir();
      trail = cluster.replica(1).dataDir().resolve("trail");
      ClientAccess reads = cluster.newClient("marked-reader");
      ClientAccess snoops = cluster.newClient("snoop");
      host.apply(PolicyCluster.ADMIN + "  marked-reader: {write: /secrets}\naudit: [/secrets]");
      try (ZooKeeper dev = cluster.connect();
          ZooKeeper reader = reads.connect(cluster.connectString());
          ZooKeeper snoop = snoops.connect(cluster.connectString())) {
        PolicyCluster.createNodes(dev, "/secretsauce", "/secrets");
        dev.create(DB, "marked-value".getBytes(UTF_8), Ids.CREATOR_ALL_ACL, PERSISTENT);
        assertThat(reader.getData("/secrets", false, null)).asString().isEqualTo("/secrets");
        assertThatThrownBy(() -> snoop.getData(DB, false, null))
            .isInstanceOf(KeeperException.class);
        assertThatThrownBy(() -> reader.getData(DB, false, null))
            .isInstanceOf(KeeperException.class);
        assertThatThrownBy(() -> snoop.getData("/secrets/" + "\u00e9".repeat(9999), false, null))
            .isInstanceOf(KeeperException.class);
        host.owner("keys", "rotate").succeeded();
        Nodes.create(reader, "/secrets/n-", "", PERSISTENT_SEQUENTIAL);
        dev.multi(List.of(Op.getData(DB), Op.getData("/secrets/none"), Op.getData("/")));
        assertThatThrownBy(() -> dev.multi(List.of(Op.delete(DB, -1), Op.delete("/none", -1))))
            .isInstanceOf(KeeperException.class);
        assertThatThrownBy(() -> snoop.multi(List.of(Op.delete(DB, -1))))
            .isInstanceOf(KeeperException.class);
      }
    }
  }

  @Test
  void namesEachWriterReaderAndDeniedClient() {
    assertThat(audit())
        .containsExactly(
            "dev  write  create  /secrets",
            "dev  write  create  " + DB,
            "marked-reader  read  getData  /secrets",
            "snoop  denied  getData  " + DB,
            "marked-reader  denied  getData  " + DB,
            "snoop  denied  getData  /secrets/" + "\u00e9".repeat(507),
            "marked-reader  write  create  /secrets/n-",
            "dev  read  getData  " + DB,
            "dev  failed  getData  /secrets/none  NONODE",
            "dev  write  delete  " + DB,
            "dev  failed  delete  " + DB + "  RUNTIMEINCONSISTENCY",
            "snoop  denied  delete  " + DB);
  }

  @Test
  void filters() {
    assertThat(audit("--client", "snoop")).hasSize(3);
    host.owner("audit", "--client", "snop", "--from", replica).failed();
    assertThat(audit("--path", "/secrets/n")).isEmpty();
    assertThat(audit("--path", "/secrets/none", "--since", "1h")).hasSize(1);
    assertThat(audit("--until", "1h")).isEmpty();
    assertThat(audit("--since", "2999-01-01T00:00:00Z")).isEmpty();
    assertThat(host.owner("audit", "--json", "--from", replica).out())
        .contains(
            "Z\",\"replica\":\"replica-1\"",
            "\"client\":\"snoop\",\"outcome\":\"denied\",\"call\":\"delete\"");
  }

  @Test
  void aValueNamesItsWriter() {
    Path data = trail.getParent();
    assertThat(host.owner("writer", "--from", data, "--path", DB).out()).isEqualTo("dev\n");
    assertThat(host.owner("writer", "--from", data, "--path", "/secrets/n-0000000001").out())
        .isEqualTo("marked-reader\n");
  }

  @Test
  void theHostHasNoNameOrValue() throws IOException {
    MarkerSearch search = new MarkerSearch();
    for (String marker : List.of("marked-name", "marked-value", "marked-reader")) {
      search.add(marker, marker.getBytes(UTF_8));
    }
    assertThat(trail.resolve(FIRST_FILE)).isNotEmptyFile();
    assertThat(search.in(replica)).isEmpty();
  }

  @Test
  void eachAlteredByteIsReported() throws IOException {
    byte[] good = Files.readAllBytes(trail.resolve(FIRST_FILE));
    OwnerState state = OwnerFolder.open(host.cluster().ownerDir()).read();
    for (int i = 0; i < good.length; i++) {
      byte[] altered = good.clone();
      altered[i] ^= 1;
      Files.write(dir.resolve(FIRST_FILE), altered);
      List<String> problems = new ArrayList<>();
      AuditTrail.read(state, dir, false, access -> {}, problems::add);
      assertThat(problems).as("byte %d", i).isNotEmpty();
    }
  }

  @Test
  void eachRemovalAndReorderingIsReportedThoughTheHostMendsItsOffsets() throws IOException {
    List<byte[]> records = records();
    assertThat(verdict(records)).contains("no edit and no gap");
    for (int i = 0; i < records.size() - 1; i++) {
      List<byte[]> edited = new ArrayList<>(records);
      Collections.swap(edited, i, i + 1);
      assertThat(verdict(edited)).contains("out of order", "FAILED");
      edited.remove(i + 1);
      assertThat(verdict(edited)).contains("made 1 more before it", "FAILED");
      edited = new ArrayList<>(records);
      edited.add(records.get(i));
      assertThat(verdict(edited)).contains("repeated", "FAILED");
    }
    verdict(records.subList(2, records.size()));
    host.owner("audit", "--pruned", "--from", dir).succeeded();
  }

  @Test
  void whatARotatorOrACrashHasWrittenTwiceIsListedOnce() throws IOException {
    byte[] whole = Files.readAllBytes(trail.resolve(FIRST_FILE));
    int second = 12 + ByteBuffer.wrap(whole).getInt(8);
    try (OutputStream out =
        new GZIPOutputStream(Files.newOutputStream(dir.resolve(FIRST_FILE + ".1.gz")))) {
      out.write(whole, 0, whole.length - 20);
    }
    assertThat(host.owner("audit", "--from", dir).failed().err()).contains("cut or damaged");
    Files.write(
        dir.resolve("%016x.trail".formatted(second)),
        Arrays.copyOfRange(whole, second, whole.length));
    assertThat(host.owner("audit", "--from", dir).succeeded().out().lines()).hasSameSizeAs(audit());
  }

  private static List<String> audit(Object... filters) {
    List<Object> words = new ArrayList<>(List.of("audit", "--from", replica));
    words.addAll(List.of(filters));
    return host.owner(words.toArray())
        .succeeded()
        .out()
        .lines()
        .map(it -> it.split("  ", 4)[3])
        .toList();
  }

  private static List<byte[]> records() throws IOException {
    List<byte[]> records = new ArrayList<>();
    for (var file = ByteBuffer.wrap(Files.readAllBytes(trail.resolve(FIRST_FILE)));
        file.hasRemaining(); ) {
      file.getLong();
      byte[] record = new byte[file.getInt()];
      file.get(record);
      records.add(record);
    }
    return records;
  }

  private String verdict(List<byte[]> records) throws IOException {
    FieldWriter file = new FieldWriter();
    records.forEach(record -> file.i64(file.toBytes().length).bytes(record));
    Files.write(dir.resolve(FIRST_FILE), file.toBytes());
    return host.owner("audit", "--from", dir).err();
  }
}

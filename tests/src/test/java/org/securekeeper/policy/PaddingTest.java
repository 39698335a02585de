package org.securekeeper.policy;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.securekeeper.policy.PolicyCluster.createNodes;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.server.persistence.FileTxnLog;
import org.apache.zookeeper.server.persistence.TxnLog.TxnIterator;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.SetDataTxn;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TappedSocket;

/** The sizes in the host's files, and what {@code exposure} says of them. */
@Timeout(120)
class PaddingTest {
  private static final int ENVELOPE = 77;

  private static PolicyCluster host;
  private static ZooKeeper zk;
  private static Path dataDir;

  @BeforeAll
  static void start() throws Exception {
    host = PolicyCluster.start("policy-padding");
    host.apply("pad: {/keys: 1024, /keys/wide: power-of-two}");
    zk = host.cluster().connect();
    dataDir = host.cluster().replica(1).dataDir();
    createNodes(zk, "/keys");
  }

  @AfterAll
  static void stop() throws Exception {
    zk.close();
    host.close();
  }

  @Test
  void valuesOfEverySizeHaveOneLengthInTheLog() throws Exception {
    long from = write("/keys/fixed", 0).getCzxid();
    for (int size = 1; size <= 1000; size++) {
      byte[] value = new byte[size];
      zk.create("/keys/k" + size, value, OPEN_ACL_UNSAFE, PERSISTENT, (c, p, x, name) -> {}, null);
      zk.create(
          "/keys/s-", value, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL, (c, p, x, name) -> {}, null);
      zk.setData("/keys/fixed", value, -1, (c, p, x, stat) -> {}, null);
    }
    zk.setData("/keys/fixed", null, -1);
    assertThat(loggedLengths(from)).hasSize(3002).containsOnly(1024 + ENVELOPE);

    Stat stat = new Stat();
    assertThat(zk.getData("/keys/k7", false, stat)).hasSize(7);
    assertThat(stat.getDataLength()).isEqualTo(7);
    assertThat(zk.exists("/keys/k7", false).getDataLength()).isEqualTo(7);
    assertThat(zk.getData("/keys/fixed", false, null)).isNull();
  }

  @Test
  void tls13ShowsOneLengthOnTheWireAndTls12IsRefused() throws Exception {
    int[] sizes = {1, 100, 1000};
    for (int size : sizes) {
      write("/keys/wire" + size, size);
    }
    // Around a value are 92 bytes of its frame, and then 17 of its record.
    assertThat(recordLengths("TLSv1.3", sizes)).containsExactly(1133, 1133, 1133);
    try (TappedSocket wire = new TappedSocket(host.cluster().replica(1).port());
        RawSession old = new RawSession(wire.secure(host.cluster().client(), "TLSv1.2"))) {
      assertThat(old.call(OpCode.getData, new GetDataRequest("/keys/wire1", false)))
          .isEqualTo(Code.NOAUTH.intValue());
      assertThat(old.call(OpCode.getData, new GetDataRequest("/", false))).isZero();
    }
  }

  @Test
  void theOwnerCanRequireTls13() throws Exception {
    assertThat(host.owner("trust", "set", "--min-tls", "1.1").failed().err())
        .contains("1.2 or 1.3");
    assertThat(host.owner("trust", "set", "--min-tls", "1.3").succeeded().out())
        .contains("1.3 only");
    try {
      assertThat(host.owner("status").succeeded().out()).contains("1.3 only");
      await()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> recordLengths("TLSv1.2"))
                      .hasMessageContaining("protocol_version"));
      assertThat(Files.readString(host.cluster().replica(1).log())).contains("owner requires it");
      assertThat(zk.exists("/keys", false)).isNotNull();
    } finally {
      host.owner("trust", "set", "--min-tls", "1.2").succeeded();
      await().ignoreExceptions().until(() -> recordLengths("TLSv1.2").isEmpty());
    }
  }

  private static List<Integer> recordLengths(String protocol, int... sizes) throws IOException {
    try (TappedSocket wire = new TappedSocket(host.cluster().replica(1).port());
        RawSession session = new RawSession(wire.secure(host.cluster().client(), protocol))) {
      wire.takeRecords();
      for (int size : sizes) {
        session.request(OpCode.getData, new GetDataRequest("/keys/wire" + size, false));
        assertThat(session.readFrame()).hasSize(16 + 4 + size + 68);
      }
      return wire.takeRecords().stream().map(ByteBuffer::limit).toList();
    }
  }

  @Test
  void theDeepestRuleWinsAndCoversWholeChunks() throws Exception {
    Stat first = write("/keys/wide", 5);
    assertThat(first.getDataLength()).isEqualTo(5);
    write("/keys/wide/a", 64);
    write("/keys/wide/b", 65);
    write("/keys/wider", 1025);
    write("/keys2", 5);
    assertThat(loggedLengths(first.getCzxid()))
        .map(length -> length - ENVELOPE)
        .containsExactly(8, 64, 128, 2048, 5);
  }

  @Test
  void exposureCountsWhatSizesGiveAwayAndWhatPaddingCosts() throws Exception {
    write("/pins", 10);
    write("/pins/a", 10);
    write("/pins/b", 20);
    write("/pins/b/c", 30);
    Path proposal = host.file("pad: {/pins: 32}\ncover: {/pins: 2}");
    JsonObject pins =
        row(host.owner("exposure", "--from", dataDir, "--policy", proposal, "--json"), "/pins");
    assertThat(pins)
        .isEqualTo(
            JsonParser.parseString(
                """
                {path: '/pins', nodes: 4, levels: 2, maxChildren: 2,
                 now: {sizes: 3, unique: 2, bits: 1.5, bytes: %d},
                 proposed: {sizes: 1, unique: 0, bits: 0, bytes: %d},
                 readNow: {doubtBits: 0, bytes: %d}, readProposed: {doubtBits: 0.5, bytes: %d}}
                """
                    .formatted(
                        70 + 4 * ENVELOPE,
                        4 * (32 + ENVELOPE),
                        70 / 4 + ENVELOPE,
                        6 * (32 + ENVELOPE) / 4)));
    assertThat(host.owner("exposure", "--from", dataDir, "--policy", proposal).succeeded().out())
        .containsPattern(
            "3 -> 1 +2 -> 0 +1.50 -> 0.00 +378 -> 436 +0.00 -> 0.50 +94 -> 163  /pins\\R");

    // Without the owner's keys, it is the host's own view: the same figures, and no name.
    String blind = Cli.run("exposure", "--from", dataDir).succeeded().out();
    assertThat(blind).containsPattern(" 3 +2 +1.50 +378  /[\\w-]{44}\\R").doesNotContain("/pins");

    // An owner who has not migrated yet gets the same answer from stock ZooKeeper's files.
    Path stock = host.cluster().dir().resolve("stock");
    host.owner("migrate", "decrypt", "--from", dataDir, "--to", stock, "--accept-loss").succeeded();
    assertThat(host.owner("exposure", "--from", stock).failed().err()).contains("add --plain");
    Outcome before =
        host.owner("exposure", "--from", stock, "--plain", "--policy", proposal, "--json");
    assertThat(row(before, "/pins")).isEqualTo(pins);
  }

  static JsonObject row(Outcome report, String path) {
    JsonObject json = JsonParser.parseString(report.succeeded().out()).getAsJsonObject();
    return json.getAsJsonArray("subtrees").asList().stream()
        .map(JsonElement::getAsJsonObject)
        .filter(row -> row.get("path").getAsString().equals(path))
        .findFirst()
        .orElseThrow();
  }

  private static Stat write(String path, int size) throws Exception {
    Stat stat = new Stat();
    zk.create(path, new byte[size], OPEN_ACL_UNSAFE, PERSISTENT, stat);
    return stat;
  }

  private static List<Integer> loggedLengths(long fromZxid) throws IOException {
    List<Integer> lengths = new ArrayList<>();
    try (FileTxnLog log = new FileTxnLog(dataDir.resolve("version-2").toFile());
        TxnIterator each = log.read(fromZxid)) {
      do {
        Record txn = each.getTxn();
        if (txn instanceof CreateTxn create) {
          lengths.add(create.getData().length);
        } else if (txn instanceof SetDataTxn set) {
          lengths.add(set.getData().length);
        } else if (txn instanceof MultiTxn multi && multi.getTxns().size() == 2) {
          // With the ledger on, a write follows the ledger's record. Both kinds begin alike.
          var part =
              BinaryInputArchive.getArchive(
                  new ByteArrayInputStream(multi.getTxns().get(1).getData()));
          if (multi.getTxns().get(1).getType() != OpCode.check) {
            part.readString("path");
            lengths.add(part.readBuffer("data").length);
          }
        }
      } while (each.next());
    }
    return lengths;
  }
}

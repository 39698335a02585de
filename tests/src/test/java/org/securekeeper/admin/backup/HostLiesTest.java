package org.securekeeper.admin.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.EphemeralType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.offline.Capture;
import org.securekeeper.admin.offline.Codec;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.ReplicaLink;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.backup.Znode;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Transfer;

/** A real replica's answers to a backup, changed as a hostile host could change them. */
class HostLiesTest {
  private static LocalCluster cluster;
  private static OwnerState state;
  private static Codec codec;
  private static Answer earlier;
  private static Answer honest;

  /** The session is the one that the owner had opened for this answer. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Answer(Capture.Session session, long zxid, byte[] export, List<Znode> nodes) {}

  @BeforeAll
  static void takeTwoAnswers() throws Exception {
    cluster = LocalCluster.start(TestClusters.options("backup-lies"));
    state = OwnerFolder.open(cluster.ownerDir()).read();
    codec = Codec.of(state.keyset().encode(), state.policy());
    try (ZooKeeper client = cluster.connect()) {
      for (String path : List.of("/app", "/app/a", "/app/b", "/app/password", "/app/deleted")) {
        Nodes.create(client, path, "first");
      }
      // Version -1 binds no version, so the keys alone accept this value at any later one.
      Nodes.write(client, "/app/password", "older");
      earlier = ask();
      Nodes.write(client, "/app/password", "newer");
      client.delete("/app/deleted", -1);
      Nodes.create(client, "/app/lock", "", CreateMode.EPHEMERAL);
      honest = ask();
    }
  }

  @AfterAll
  static void stop() throws IOException {
    codec.close();
    cluster.close();
  }

  @Test
  void theTruthPasses() throws IOException {
    capture(honest);
    capture(earlier);
  }

  @Test
  void aHiddenNode() {
    assertRefused(nodes -> nodes.remove(node(honest, "/app/a")), "only the ledger has: 1");
  }

  @Test
  void aHiddenNodeWhoseParentDoesNotCountIt() {
    assertRefused(
        nodes -> {
          nodes.remove(node(honest, "/app/a"));
          Znode app = node(honest, "/app");
          put(
              nodes,
              new Znode(app.path(), app.data(), app.stat(), app.acl(), app.childCount() - 1));
        },
        "/app: the ledger gives it another number of children");
  }

  @Test
  void aHiddenNodeWithAnotherSentTwice() {
    assertRefused(
        nodes -> {
          nodes.remove(node(honest, "/app/a"));
          Znode twice = node(honest, "/app/b");
          nodes.add(nodes.indexOf(twice), twice);
        },
        "out of its place");
  }

  @Test
  void aNodeOutsideTheTree() {
    Znode any = node(honest, "/app/a");
    // A snapshot files the root under the empty path.
    for (String path : List.of("", "relative", "/zookeeper/none/orphan")) {
      assertRefused(
          nodes -> nodes.add(new Znode(path, any.data(), any.stat(), any.acl(), 0)),
          "out of its place");
    }
  }

  @Test
  void aZooKeeperSubtreeThatNoServerCouldStartOn() {
    assertRefused(
        nodes -> nodes.removeIf(it -> it.path().startsWith("/zookeeper")), "lacks a node");
    Znode own = node(honest, "/zookeeper");
    StatPersisted ephemeral = new StatPersisted();
    ephemeral.setEphemeralOwner(7);
    assertRefused(
        nodes -> put(nodes, new Znode(own.path(), own.data(), ephemeral, own.acl(), 2)),
        "not one that ZooKeeper could have");
  }

  @Test
  void aZooKeeperSubtreeThatWouldFillTheOwnersDisk() throws IOException {
    capture(withMebibytesInZooKeeper(63));
    assertRefused(withMebibytesInZooKeeper(64), "over 64 MiB of /zookeeper");
  }

  @Test
  void aDeletedNodeBroughtBack() {
    assertRefused(
        nodes -> put(nodes, node(earlier, "/app/deleted")),
        "/app/deleted: the ledger does not have it");
  }

  @Test
  void anOldValueUnderTheNewStat() {
    Znode now = node(honest, "/app/password");
    byte[] old = node(earlier, "/app/password").data();
    assertRefused(
        nodes -> put(nodes, new Znode(now.path(), old, now.stat(), now.acl(), 0)),
        "/app/password: its value is not the ledger's");
  }

  @Test
  void anAlteredValue() {
    Znode now = node(honest, "/app/a");
    byte[] data = now.data().clone();
    data[data.length - 1] ^= 1;
    assertRefused(
        nodes -> put(nodes, new Znode(now.path(), data, now.stat(), now.acl(), 0)),
        "/app/a: its value is not genuine");
  }

  @Test
  void anotherStatCounterOrMode() {
    assertStatRefused("/app/password", stat -> stat.setVersion(1));
    assertStatRefused("/app/a", stat -> stat.setMzxid(stat.getMzxid() + 1));
    assertStatRefused("/app", stat -> stat.setCversion(stat.getCversion() - 1));
    // A client's Stat shows twice the counter, and so not its highest bit.
    assertStatRefused("/app", stat -> stat.setCversion(stat.getCversion() + Integer.MIN_VALUE));
    assertStatRefused("/app/a", stat -> stat.setEphemeralOwner(7));
    assertStatRefused("/app/lock", stat -> stat.setEphemeralOwner(0));
    assertStatRefused(
        "/app/a", stat -> stat.setEphemeralOwner(EphemeralType.CONTAINER_EPHEMERAL_OWNER));
  }

  @Test
  void aWholeOlderStateThatWasOnceTrue() {
    assertRefused(
        new Answer(honest.session, earlier.zxid, earlier.export, earlier.nodes),
        "older than this command");
  }

  @Test
  void anOlderStateInWhichTheSessionsIdWasAnothers() {
    var sameId =
        new Capture.Session(
            earlier.session.id(), honest.session.password(), honest.session.principal());
    assertRefused(
        new Answer(sameId, earlier.zxid, earlier.export, earlier.nodes), "older than this command");
  }

  @Test
  void aFalseZxid() {
    assertRefused(
        new Answer(honest.session, honest.zxid + 1, honest.export, honest.nodes),
        "not at the zxid");
  }

  @Test
  void noLedgerOrAnAlteredOne() {
    assertRefused(new Answer(honest.session, honest.zxid, new byte[0], honest.nodes), "no ledger");
    byte[] export = honest.export.clone();
    export[export.length - 20] ^= 1;
    assertRefused(new Answer(honest.session, honest.zxid, export, honest.nodes), "damaged");
  }

  @Test
  void aGenerationThatHasASuccessor() throws Exception {
    cluster.replica(1).restart();
    OwnerState later = OwnerFolder.open(cluster.ownerDir()).read();
    assertThatThrownBy(() -> capture(later, honest))
        .hasMessageContaining("not of the generation in force");
  }

  @Test
  void aStrangerGetsNothingAndAnotherOwnerNoLink(@TempDir Path dir) throws Exception {
    try (Socket stranger =
        new Socket(InetAddress.getLoopbackAddress(), cluster.replica(1).port())) {
      DataOutputStream out = new DataOutputStream(stranger.getOutputStream());
      out.writeInt(Transfer.MAGIC);
      assertThat(stranger.getInputStream().read()).as("a TLS handshake").isEqualTo(0x16);
      out.writeInt(Transfer.MAGIC);
      out.write(Transfer.BACKUP);
      assertThat(stranger.getInputStream().readAllBytes()).asString().doesNotContain("replica-1");
    }
    OwnerState other = OwnerFolder.init(dir.resolve("other"), false, null, it -> {}).read();
    assertThatThrownBy(() -> ReplicaLink.dial(other, address()))
        .hasMessageContaining("no replica of this cluster")
        .cause()
        .as("the replica ends the handshake, before it shows its credential")
        .hasMessageNotContaining("not enrolled");
  }

  /** The value of a quota's node is plain, so the host needs no key to make one. */
  private static Answer withMebibytesInZooKeeper(int count) {
    List<Znode> nodes = new ArrayList<>(honest.nodes);
    Znode quota = node(honest, "/zookeeper/quota");
    byte[] data = new byte[1 << 20];
    String path = quota.path();
    for (int i = 0; i < count; i++) {
      path += "/zookeeper_stats";
      put(nodes, new Znode(path, data, quota.stat(), quota.acl(), 0));
    }
    return new Answer(honest.session, honest.zxid, honest.export, nodes);
  }

  private static void assertStatRefused(String path, Consumer<StatPersisted> lie) {
    Znode node = node(honest, path);
    StatPersisted stat = new StatPersisted();
    DataTree.copyStatPersisted(node.stat(), stat);
    lie.accept(stat);
    assertRefused(
        nodes ->
            put(nodes, new Znode(node.path(), node.data(), stat, node.acl(), node.childCount())),
        path + ": its Stat, counter or mode is not the ledger's");
  }

  private static void assertRefused(Consumer<List<Znode>> lie, String reason) {
    List<Znode> nodes = new ArrayList<>(honest.nodes);
    lie.accept(nodes);
    assertRefused(new Answer(honest.session, honest.zxid, honest.export, nodes), reason);
  }

  private static void assertRefused(Answer answer, String reason) {
    assertThatThrownBy(() -> capture(answer))
        .isInstanceOf(IOException.class)
        .hasMessageContaining(reason);
  }

  private static Znode node(Answer answer, String path) {
    String stored = codec.storedPath(path);
    return answer.nodes.stream().filter(it -> it.path().equals(stored)).findAny().orElseThrow();
  }

  private static void put(List<Znode> nodes, Znode node) {
    nodes.removeIf(it -> it.path().equals(node.path()));
    nodes.add(node);
    nodes.sort((a, b) -> Znode.comparePaths(a.path(), b.path()));
  }

  private static void capture(Answer answer) throws IOException {
    capture(state, answer);
  }

  private static void capture(OwnerState owner, Answer answer) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeLong(answer.zxid);
    out.writeBoolean(answer.export.length > 0);
    out.write(answer.export);
    for (Znode node : answer.nodes) {
      out.writeBoolean(true);
      node.write(new BinaryOutputArchive(out));
    }
    out.writeBoolean(false);
    var in = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
    Capture.write(owner, answer.session, in, OutputStream.nullOutputStream(), step -> {});
  }

  /** So small a state has one chunk. */
  private static Answer ask() throws Exception {
    try (ReplicaLink link = ReplicaLink.dial(state, address());
        LiveTree session = LiveTree.connect(state, cluster.connectString())) {
      link.ask(Transfer.BACKUP);
      long zxid = link.in.readLong();
      assertThat(link.in.readBoolean()).isTrue();
      ByteArrayOutputStream export = new ByteArrayOutputStream();
      DataOutputStream out = new DataOutputStream(export);
      out.writeInt(link.in.readInt());
      int entries = link.in.readInt();
      out.writeInt(entries);
      for (int frame = 0; frame <= entries; frame++) {
        int length = link.in.readInt();
        out.writeInt(length);
        out.write(link.in.readNBytes(length));
      }
      List<Znode> nodes = new ArrayList<>();
      while (link.in.readBoolean()) {
        nodes.add(Znode.read(new BinaryInputArchive(link.in)));
      }
      return new Answer(session.proof(), zxid, export.toByteArray(), nodes);
    }
  }

  private static Endpoint address() {
    return Endpoint.parse(cluster.connectString());
  }
}

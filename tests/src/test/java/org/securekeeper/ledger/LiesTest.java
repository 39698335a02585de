package org.securekeeper.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.KeeperException.Code.CONNECTIONLOSS;
import static org.apache.zookeeper.KeeperException.Code.DATAINCONSISTENCY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.ledger.LyingHost.Edit;

/** Each lie of a host reaches the client with the ledger off, and does not with it on. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LiesTest {
  private static LocalCluster off;
  private static LocalCluster on;

  /** Sets a lie up, and returns the call that it is meant for. */
  private interface Lie {
    Callable<Object> prepare(Scene scene) throws Exception;
  }

  private static final class Scene {
    final ZooKeeper client;
    final Replica host;
    final String node;
    String storedPath = "";

    Scene(ZooKeeper client, Replica host) throws Exception {
      this.client = client;
      this.host = host;
      this.node = TestClusters.subtree(client) + "/node";
    }

    Stat edit(Edit edit, String path) throws Exception {
      Stat stat = client.exists(path, false);
      edit(edit, stat);
      return stat;
    }

    void edit(Edit edit, Stat stat) throws IOException {
      storedPath = LyingHost.order(host, edit, stat);
    }

    void rollBack(String before, String after) throws Exception {
      Nodes.create(client, node, before);
      Stat old = edit(Edit.REMEMBER, node);
      Nodes.write(client, node, after);
      edit(Edit.PUT_BACK, old);
    }

    String value() throws Exception {
      return new String(client.getData(node, false, null), UTF_8);
    }
  }

  @BeforeAll
  static void start() throws Exception {
    off =
        LocalCluster.open(
            TestClusters.options("lies-off").ledger(false).mainClass(LyingHost.class));
    off.replica(1).start();
    on = LocalCluster.start(TestClusters.options("lies-on").mainClass(LyingHost.class));
    off.startAll();
  }

  @AfterAll
  static void stop() throws IOException {
    try (LocalCluster first = off) {
      on.close();
    }
  }

  @Test
  void anOldValueAndItsStat() throws Exception {
    check(
        "old password",
        DATAINCONSISTENCY,
        scene -> {
          scene.rollBack("old password", "new password");
          return scene::value;
        });
  }

  @Test
  void anOldVersionBeforeAVersionedWrite() throws Exception {
    check(
        1,
        CONNECTIONLOSS,
        scene -> {
          scene.rollBack("seen", "never seen");
          return () -> scene.client.setData(scene.node, new byte[1], 0).getVersion();
        });
  }

  @Test
  void aLockWithoutItsFirstNode() throws Exception {
    check(
        List.of("lock-0000000001"),
        DATAINCONSISTENCY,
        scene -> {
          Nodes.create(scene.client, scene.node, "");
          String holder =
              Nodes.create(scene.client, scene.node + "/lock-", "", EPHEMERAL_SEQUENTIAL);
          Nodes.create(scene.client, scene.node + "/lock-", "", EPHEMERAL_SEQUENTIAL);
          Stat lock = scene.client.exists(scene.node, false);
          scene.edit(Edit.HIDE, holder);
          scene.edit(Edit.REMEMBER, lock); // For the stored path that the client will list.
          return () -> scene.client.getChildren(scene.node, false);
        });
  }

  @Test
  void aHiddenNode() throws Exception {
    check(
        false,
        DATAINCONSISTENCY,
        scene -> {
          scene.edit(Edit.HIDE, Nodes.create(scene.client, scene.node, ""));
          return () -> scene.client.exists(scene.node, false) != null;
        });
  }

  @Test
  void aDeletedNodeBroughtBack() throws Exception {
    check(
        "revoked token",
        DATAINCONSISTENCY,
        scene -> {
          Stat token =
              scene.edit(Edit.REMEMBER, Nodes.create(scene.client, scene.node, "revoked token"));
          scene.client.delete(scene.node, -1);
          scene.edit(Edit.PUT_BACK, token);
          return scene::value;
        });
  }

  @Test
  void aCounterWoundBack() throws Exception {
    check(
        true,
        CONNECTIONLOSS,
        scene -> {
          Stat queue = scene.edit(Edit.REMEMBER, Nodes.create(scene.client, scene.node, ""));
          Callable<String> next =
              () -> Nodes.create(scene.client, scene.node + "/", "", PERSISTENT_SEQUENTIAL);
          String first = next.call();
          scene.client.delete(first, -1);
          scene.edit(Edit.PUT_BACK, queue);
          return () -> next.call().equals(first);
        });
  }

  @Test
  void anEphemeralWithoutItsOwner() throws Exception {
    check(
        0L,
        DATAINCONSISTENCY,
        scene -> {
          scene.edit(Edit.CLEAR_OWNER, Nodes.create(scene.client, scene.node, "", EPHEMERAL));
          return () -> scene.client.exists(scene.node, false).getEphemeralOwner();
        });
  }

  @Test
  @Order(Integer.MAX_VALUE) // It leaves a cluster that serves nobody.
  void anOlderCopyOfTheReplicasFolder() throws Exception {
    restartOnAnOlderCopy(off);
    restartOnAnOlderCopy(on);

    off.startAll();
    try (ZooKeeper client = off.connect()) {
      assertThat(Nodes.read(client, "/value")).isEqualTo("old");
    }
    Ledgers.patiently()
        .until(
            () ->
                Cli.run("ledger", "recover", "--owner", on.ownerDir(), "--yes")
                    .failed()
                    .err()
                    .contains("--accept-loss"));
    assertThat(Mntr.read(on.replica(1), "securekeeper_serving")).isZero();
  }

  /** The copy is of a clean stop and has the sealed file, so all in it agrees with itself. */
  private static void restartOnAnOlderCopy(LocalCluster cluster) throws Exception {
    Replica replica = cluster.replica(1);
    Path copy = TestClusters.newFolder("older-copy");
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/value", "old");
    }
    replica.stop();
    replica.killGuest();
    Ledgers.copy(replica.dataDir(), copy.resolve("data"));
    Ledgers.copy(replica.stateDir(), copy.resolve("state"));
    cluster.startAll();
    try (ZooKeeper client = cluster.connect()) {
      Nodes.write(client, "/value", "new");
    }
    replica.stop();
    replica.killGuest();
    Ledgers.delete(replica.dataDir());
    Ledgers.delete(replica.stateDir());
    Files.move(copy.resolve("data"), replica.dataDir());
    Files.move(copy.resolve("state"), replica.stateDir());
    replica.start();
  }

  /** A false answer to a read is an error. One to a write ends the connection: its fate is open. */
  private static void check(Object believed, KeeperException.Code refusal, Lie lie)
      throws Exception {
    try (ZooKeeper client = off.connect()) {
      assertThat(lie.prepare(new Scene(client, off.replica(1))).call()).isEqualTo(believed);
    }
    Replica host = on.replica(1);
    try (ZooKeeper client = on.connect()) {
      long lies = Ledgers.metric(host, "lies");
      int lines = Files.readAllLines(host.log()).size();
      Scene scene = new Scene(client, host);
      Callable<Object> call = lie.prepare(scene);
      assertThat(Ledgers.metric(host, "lies")).isEqualTo(lies);

      assertThatThrownBy(call::call)
          .isInstanceOfSatisfying(
              KeeperException.class, e -> assertThat(e.code()).isEqualTo(refusal));
      assertThat(Ledgers.metric(host, "lies")).isGreaterThan(lies);
      assertThat(Files.readAllLines(host.log()).stream().skip(lines))
          .anyMatch(line -> line.contains(Ledgers.ALARM) && line.contains(scene.storedPath));
    }
  }
}

package org.securekeeper.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.CREATOR_ALL_ACL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.proto.GetDataRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Python;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TappedSocket;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

/** Real clients under a rule that covers the whole tree, with ZooKeeper's ACLs in force. */
class CoverTest {
  private static PolicyCluster host;
  private static LocalCluster cluster;
  private static ZooKeeper zk;

  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final Watcher watcher =
      event -> {
        if (event.getType() != EventType.None) {
          events.add(event.getType() + " " + event.getPath());
        }
      };

  @BeforeAll
  static void start() throws Exception {
    cluster = LocalCluster.start(TestClusters.options("policy-cover"));
    host = new PolicyCluster(cluster);
    assertThat(host.apply("pad: {/: 256}\ncover: {/: 8}"))
        .contains("+ cover / in groups of about 8", "TLS 1.2");
    zk = cluster.connect();
  }

  @AfterAll
  static void stop() throws Exception {
    zk.close();
    host.close();
  }

  @Test
  void everyReadHasOneLengthOnTheWireAndFetchesWhatExposureSays() throws Exception {
    Nodes.create(zk, "/wire", "");
    for (int i = 0; i < 100; i++) {
      Nodes.create(zk, "/wire/n" + i, "x".repeat(i));
    }
    Set<List<Integer>> records = new HashSet<>();
    try (TappedSocket wire = new TappedSocket(cluster.replica(1).port());
        RawSession session = new RawSession(wire.secure(cluster.client(), "TLSv1.3"))) {
      wire.takeRecords();
      for (int i = 0; i < 120; i++) {
        session.request(OpCode.getData, new GetDataRequest("/wire/n" + i, false));
        assertThat(session.readFrame()).hasSize(i < 100 ? 16 + 4 + i + 68 : 16);
        records.add(wire.takeRecords().stream().map(ByteBuffer::limit).toList());
      }
      assertThat(records).hasSize(1);

      long before = Mntr.read(cluster.replica(1), "response_bytes");
      for (int i = 0; i < 100; i++) {
        session.read("/wire/n" + i);
      }
      // A part has 81 bytes beside its 333 stored ones. Voucher frames are not counted.
      double members = (Mntr.read(cluster.replica(1), "response_bytes") - before) / 100.0 / 414 - 1;
      // The row's mean takes in the parent, which is read among the root's children.
      assertThat(readOf("/wire").get("bytes").getAsDouble() / 333)
          .isBetween(members - 0.5, members + 0.5);
      assertThat(readOf("/wire").get("doubtBits").getAsDouble()).isBetween(2.5, 5.5);
    }
  }

  @Test
  void onlyTheClientsOwnPartsCountTowardsZooKeepersLimitOfAThousand() throws Exception {
    Nodes.create(zk, "/many", "");
    for (int i = 0; i < 4; i++) {
      Nodes.create(zk, "/many/n" + i, "value");
    }
    Op read = Op.getData("/many/n0");
    assertThat(zk.multi(Collections.nCopies(1_000, read)))
        .hasSize(1_000)
        .hasOnlyElementsOfType(OpResult.GetDataResult.class);
    assertThatThrownBy(() -> zk.multi(Collections.nCopies(1_001, read)))
        .isInstanceOf(KeeperException.BadArgumentsException.class);
  }

  @Test
  void aClientNeedsNoRightToTheParentOrTheOtherMembers() throws Exception {
    zk.create("/acl", null, CREATOR_ALL_ACL, PERSISTENT);
    zk.create("/acl/closed", new byte[1], CREATOR_ALL_ACL, PERSISTENT);
    Nodes.create(zk, "/acl/open", "for all");
    try (ZooKeeper guest = cluster.newClient("guest").connect(cluster.connectString())) {
      assertThat(guest.getData("/acl/open", watcher, null)).asString(UTF_8).isEqualTo("for all");
      assertThat(guest.exists("/acl/absent", watcher)).isNull();
      for (String forbidden : List.of("/acl", "/acl/closed")) {
        assertThatThrownBy(() -> guest.getData(forbidden, false, null))
            .isInstanceOf(KeeperException.NoAuthException.class);
      }
      guest.addWatch("/acl/closed", watcher, AddWatchMode.PERSISTENT);
      Nodes.write(zk, "/acl/closed", "changed");
      zk.create("/acl/absent", null, CREATOR_ALL_ACL, PERSISTENT);
      Nodes.write(zk, "/acl/open", "changed");
      assertThat(events.poll(60, SECONDS)).isEqualTo("NodeDataChanged /acl/open");
    }
  }

  @Test
  void aReconnectBringsWhatWasMissedAndKeepsTheOtherWatches() throws Exception {
    PolicyCluster.createNodes(zk, "/w", "/w/changed", "/w/deleted", "/w/still", "/w/kept");
    try (Wiretap link = new Wiretap(cluster.replica(1).port());
        ZooKeeper client = cluster.client().connect(link.address())) {
      for (String name : List.of("changed", "deleted", "created", "still")) {
        client.exists("/w/" + name, watcher);
      }
      client.addWatch("/w/kept", watcher, AddWatchMode.PERSISTENT);
      link.refuse();
      Nodes.write(zk, "/w/changed", "");
      zk.delete("/w/deleted", -1);
      Nodes.create(zk, "/w/created", "");
      link.admit();
      assertThat(List.of(next(), next(), next()))
          .containsExactlyInAnyOrder(
              "NodeDataChanged /w/changed", "NodeDeleted /w/deleted", "NodeCreated /w/created");

      client.exists("/w", false);
      Nodes.write(zk, "/w/changed", "again");
      Nodes.write(zk, "/w/still", "");
      Nodes.create(zk, "/w/kept/child", "");
      assertThat(List.of(next(), next()))
          .containsExactly("NodeDataChanged /w/still", "NodeChildrenChanged /w/kept");
    }
  }

  @Test
  void kazoosRecipesWork() throws Exception {
    assertThat(
            Python.run(cluster.client(), "kazoo_recipes.py", cluster.connectString())
                .succeeded()
                .err())
        .contains("Ran 17 tests");
  }

  @Test
  void applyRefusesCoverWithoutPaddingAndExplainNamesTheRule() throws Exception {
    assertThat(host.owner("policy", "apply", host.file("cover: {/secrets: 16}")).failed().err())
        .contains("line 1", "cover needs pad", "'/secrets: 1024'");
    assertThat(host.owner("policy", "explain", "--name", "dev", "/a/b").succeeded().out())
        .contains("in a group of about 8, by the rule for /");
  }

  private String next() throws InterruptedException {
    return String.valueOf(events.poll(60, SECONDS));
  }

  private static JsonObject readOf(String path) {
    return PaddingTest.row(
            host.owner("exposure", "--from", cluster.replica(1).dataDir(), "--json"), path)
        .getAsJsonObject("readNow");
  }
}

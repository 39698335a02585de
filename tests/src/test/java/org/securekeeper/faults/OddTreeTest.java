package org.securekeeper.faults;

import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.apache.zookeeper.server.EphemeralType.CONTAINER_EPHEMERAL_OWNER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** Trees that an honest host comes by only after years, or by bad luck. */
class OddTreeTest {
  @Test
  void theOwnerIsShownAHighCounterAndAFalseContainerAndTheCountersEndRaisesNoAlarm()
      throws Exception {
    // The ledger starts later, on a tree that no test has the time to make.
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("counter").ledger(false))) {
      Replica replica = cluster.replica(1);
      Stat queue;
      Stat secret;
      try (ZooKeeper client = cluster.connect()) {
        queue = client.exists(Nodes.create(client, "/queue", ""), false);
        secret = client.exists(Nodes.create(client, "/secret", "password"), false);
        Nodes.create(client, "/plain", "");
      }
      replica.stop();
      StoredTree stored = new StoredTree(replica);
      stored.tree.getNode(stored.find(queue)).stat.setCversion(Integer.MAX_VALUE - 1);
      stored.tree.getNode(stored.find(secret)).stat.setEphemeralOwner(CONTAINER_EPHEMERAL_OWNER);
      stored.save();
      cluster.startAll();
      assertThat(Cli.run("ledger", "enable", "--owner", cluster.ownerDir()).succeeded().out())
          .contains("A counter of 2147483646 children ever created: /queue")
          .contains("which a host may delete once it is empty: /secret")
          .doesNotContain("/plain");

      try (ZooKeeper client = cluster.connect()) {
        client.multi(
            List.of(
                create("/queue/a-", PERSISTENT_SEQUENTIAL),
                create("/queue/b-", PERSISTENT_SEQUENTIAL),
                create("/queue/c", PERSISTENT),
                create("/queue/d-", PERSISTENT_SEQUENTIAL)));
        assertThatThrownBy(() -> Nodes.create(client, "/queue/d-", "", PERSISTENT_SEQUENTIAL))
            .isInstanceOf(KeeperException.NodeExistsException.class);
        assertThat(client.getChildren("/queue", false))
            .containsExactlyInAnyOrder("a-2147483646", "b-2147483647", "c", "d-2147483647");
      }
      assertThat(Files.readString(replica.log())).doesNotContain("contradicts");
    }
  }

  @Test
  void aLockWhoseParentWasMadeAgainDuringASnapshotKeepsItsHolder() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("fuzzy-snapshot"));
        ZooKeeper holder = cluster.connect()) {
      Replica replica = cluster.replica(1);
      Stat first = holder.exists(Nodes.create(holder, "/lock", ""), false);
      holder.delete("/lock", -1);
      Nodes.create(holder, "/lock", "");
      Nodes.create(holder, "/lock/n-", "", EPHEMERAL_SEQUENTIAL);
      replica.stop();
      // A snapshot that began before the delete, and reached the node after all the rest.
      StoredTree stored = new StoredTree(replica);
      stored.tree.lastProcessedZxid = first.getCzxid();
      stored.save();

      Cli.run("verify", "--owner", cluster.ownerDir(), "--from", replica.dataDir()).succeeded();
      cluster.startAll();
      try (ZooKeeper rival = cluster.connect()) {
        assertThat(rival.getChildren("/lock", false)).containsExactly("n-0000000000");
      }
    }
  }

  private static Op create(String path, CreateMode mode) {
    return Op.create(path, new byte[0], OPEN_ACL_UNSAFE, mode);
  }
}

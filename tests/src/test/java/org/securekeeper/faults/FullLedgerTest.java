package org.securekeeper.faults;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The default limit fits the backend's ledger, as it is planted, exported and imported. */
@Tag("long")
class FullLedgerTest {
  private static final int LIMIT = 4_000_000;

  @Test
  void holdsFourMillionNodesThroughARestart() throws Exception {
    // The nodes are put into the snapshot, before there is a ledger that would notice.
    try (LocalCluster cluster =
        LocalCluster.start(TestClusters.options("full-ledger").ledger(false).jvmFlags("-Xmx3g"))) {
      Replica replica = cluster.replica(1);
      Stat bulk;
      try (ZooKeeper client = cluster.connect()) {
        bulk = client.exists(Nodes.create(client, "/bulk", ""), false);
      }
      replica.stop();
      fill(new StoredTree(replica), bulk, LIMIT - 2);
      cluster.startAll();
      Cli.run("ledger", "enable", "--owner", cluster.ownerDir()).succeeded();
      replica.stop();
      cluster.startAll();

      try (ZooKeeper client = cluster.connect()) {
        assertThat(client.getAllChildrenNumber("/bulk")).isEqualTo(LIMIT - 2);
        Nodes.create(client, "/last", "fits");
        assertThatThrownBy(() -> Nodes.create(client, "/more", ""))
            .isInstanceOf(KeeperException.QuotaExceededException.class);
      }
    }
  }

  private static void fill(StoredTree stored, Stat parent, int nodes) throws Exception {
    String path = stored.find(parent);
    long zxid = parent.getCzxid();
    for (int i = 0; i < nodes; i++) {
      stored.tree.createNode(path + "/" + i, null, OPEN_ACL_UNSAFE, 0, -1, zxid, 0);
    }
    stored.save();
  }
}

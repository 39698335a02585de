package org.securekeeper.admin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.RollbackHost.Order;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Rollout;

/** What a client got when a host rolled a value back: first without the ledger, then with it. */
record DemoRollback(String withoutLedger, String withLedger) {
  private static final String NEW_VALUE = "quartz-otter-meadow-77";

  static DemoRollback run(LocalCluster cluster, String path, String value)
      throws IOException, InterruptedException, KeeperException {
    String withoutLedger = changeAndRead(cluster, path);
    // The ledger takes the tree as it stands, so the replicas must agree again first.
    try (ZooKeeper writer = cluster.connect(cluster.replica(1))) {
      writer.setData(path, value.getBytes(UTF_8), -1);
    }
    OwnerFolder owner = OwnerFolder.open(cluster.ownerDir());
    new Rollout(owner, Duration.ofMinutes(2), List.of(), step -> {}).enableLedger();
    return new DemoRollback(withoutLedger, changeAndRead(cluster, path));
  }

  private static String changeAndRead(LocalCluster cluster, String path)
      throws IOException, InterruptedException, KeeperException {
    Replica liar = cluster.replica(3);
    try (ZooKeeper client = cluster.connect(liar)) {
      // A write, so that this replica has applied all earlier ones.
      client.multi(List.of(Op.check(path, -1)));
      Order.REMEMBER.giveTo(liar);
      client.setData(path, NEW_VALUE.getBytes(UTF_8), -1);
      Order.ROLL_BACK.giveTo(liar);
      return "reads \"" + new String(client.getData(path, false, null), UTF_8) + "\"";
    } catch (KeeperException.DataInconsistencyException refused) {
      return "gets " + refused.code() + ", and not the old value";
    }
  }
}

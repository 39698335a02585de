package org.securekeeper.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** Nodes that hold text and are open to all. */
public final class Nodes {
  private Nodes() {}

  public static String create(ZooKeeper client, String path, String value)
      throws KeeperException, InterruptedException {
    return create(client, path, value, CreateMode.PERSISTENT);
  }

  public static String create(ZooKeeper client, String path, String value, CreateMode mode)
      throws KeeperException, InterruptedException {
    return client.create(path, value.getBytes(UTF_8), ZooDefs.Ids.OPEN_ACL_UNSAFE, mode);
  }

  public static void write(ZooKeeper client, String path, String value)
      throws KeeperException, InterruptedException {
    client.setData(path, value.getBytes(UTF_8), -1);
  }

  /**
   * Returns once the client's replica has applied every write that any replica has acknowledged. It
   * takes a write, if one that changes nothing: a leader answers {@code sync} at once, and may do
   * so before it applies what a follower has already confirmed.
   */
  public static void catchUp(ZooKeeper client) throws KeeperException, InterruptedException {
    client.multi(List.of(Op.check("/", -1)));
  }

  /** Sees what was written through other replicas. */
  public static String read(ZooKeeper client, String path)
      throws KeeperException, InterruptedException {
    catchUp(client);
    return new String(client.getData(path, false, null), UTF_8);
  }
}

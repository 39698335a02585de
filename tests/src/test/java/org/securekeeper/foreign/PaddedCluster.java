package org.securekeeper.foreign;

import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.proxy.Proxies;
import org.securekeeper.proxy.ProxyServer;

/**
 * For a class of tests: one replica whose owner pads {@code /padded} and covers {@code
 * /padded/covered}, and a proxy before it.
 */
abstract class PaddedCluster {
  /** How a client reaches the replica. */
  enum Way {
    TLS,
    PROXY
  }

  static LocalCluster cluster;
  static ZooKeeper zk;
  private static ProxyServer proxy;

  @BeforeAll
  static void start() throws Exception {
    cluster = LocalCluster.start(TestClusters.options("foreign"));
    Path policy =
        Files.writeString(
            cluster.dir().resolve("policy.yaml"),
            "pad: {/padded: 1024}\ncover: {/padded/covered: 2}");
    Cli.run("policy", "apply", policy, "--owner", cluster.ownerDir()).succeeded();
    proxy = Proxies.start(cluster, cluster.connectString());
    zk = cluster.connect();
    zk.create("/padded", null, OPEN_ACL_UNSAFE, PERSISTENT);
    zk.create("/padded/covered", null, OPEN_ACL_UNSAFE, PERSISTENT);
    zk.create("/unpadded", null, OPEN_ACL_UNSAFE, PERSISTENT);
  }

  @AfterAll
  static void stop() throws IOException, InterruptedException {
    zk.close();
    proxy.close();
    cluster.close();
  }

  static String hosts(Way way) {
    return way == Way.TLS ? cluster.connectString() : proxy.connectString();
  }

  /** A new node, at or below which values are padded or not. */
  static String newRoot(boolean padded) throws Exception {
    String prefix = padded ? "/padded/t" : "/unpadded/t";
    String root = zk.create(prefix, new byte[1], OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
    return root;
  }
}

package org.securekeeper.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** One replica whose host has switched ZooKeeper's ACL checks off, and its owner's commands. */
record PolicyCluster(LocalCluster cluster) implements AutoCloseable {
  /** The start of a policy in which the cluster's own client keeps the whole tree. */
  static final String ADMIN = "clients:\n  dev: {write: /}\n";

  static PolicyCluster start(String name) throws Exception {
    return new PolicyCluster(LocalCluster.start(TestClusters.options(name).set("skipACL", "yes")));
  }

  /** Creates each node with its own path as its value. */
  static void createNodes(ZooKeeper zk, String... paths) throws Exception {
    for (String path : paths) {
      zk.create(path, path.getBytes(UTF_8), OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
    }
  }

  Path file(String policy) throws IOException {
    return Files.writeString(cluster.dir().resolve("policy.yaml"), policy);
  }

  /** Returns once the replica enforces it. */
  String apply(String policy) throws IOException {
    return owner("policy", "apply", file(policy)).succeeded().out();
  }

  Outcome owner(Object... args) {
    return Cli.run(
        Stream.concat(Stream.of(args), Stream.of("--owner", cluster.ownerDir())).toArray());
  }

  int writeEpoch() throws IOException {
    return OwnerFolder.open(cluster.ownerDir()).read().keyset().writeEpoch();
  }

  @Override
  public void close() throws IOException {
    cluster.close();
  }
}

package org.securekeeper.compat;

import static java.nio.file.StandardOpenOption.APPEND;

import java.nio.file.Files;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Cli;

/** ZooKeeper's super user, whom no ACL stops. */
public final class SuperUser {
  /** The one that ZooKeeper's own tests expect. */
  public static final String LOGIN = "super:test";

  private SuperUser() {}

  /** Takes effect when the replicas start. */
  public static void appoint(Cluster cluster) throws Exception {
    String digest = DigestAuthenticationProvider.generateDigest(LOGIN);
    if (cluster instanceof LocalCluster local) {
      digest =
          Cli.run("super-digest", "--owner", local.ownerDir(), "--digest", digest)
              .succeeded()
              .out()
              .strip();
    }
    for (Replica replica : cluster.replicas()) {
      Files.writeString(
          replica.config(), "DigestAuthenticationProvider.superDigest=" + digest + "\n", APPEND);
    }
  }
}

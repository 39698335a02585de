package org.securekeeper.cluster;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.enclave.Backend;

/**
 * Clusters for black-box tests. Their folders stay under {@code tests/target/clusters}, for the
 * logs.
 *
 * <p>A shared cluster starts at first use and ends with the JVM. Work under {@link #subtree}, never
 * close it, and leave its owner's settings alone. A test may stop a shared replica: the next caller
 * gets it started again.
 */
public final class TestClusters {
  private static final Map<String, Cluster> SHARED = new HashMap<>();

  private TestClusters() {}

  public static Backend backend() {
    return Backend.fromLabel(System.getProperty("securekeeper.test.backend", "software"));
  }

  /** The root of the repository. */
  public static Path checkout() {
    return Path.of(System.getProperty("securekeeper.test.root", "..")).toAbsolutePath().normalize();
  }

  /**
   * The unpacked distribution of this build. Skips the test where Maven has stopped short of it.
   */
  public static Path distribution() {
    assumeTrue(
        System.getProperty("java.class.path").contains("securekeeper-deploy-"),
        "`mvn test` stops before the distribution is made: run `mvn verify`");
    return checkout().resolve("deploy/target/securekeeper");
  }

  /** A new, empty folder. */
  public static Path newFolder(String name) {
    try {
      Path parent = Files.createDirectories(checkout().resolve("tests/target/clusters"));
      return Files.createTempDirectory(parent, name + "-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** For a cluster of the test's own, of either kind: one quick replica in a new folder. */
  public static ClusterOptions options(String name) {
    return forLongRun(name)
        .quickStart()
        .jvmFlags(ClassArchive.flag(), "-cp", ClassArchive.classPath());
  }

  /** Without the options for a quick start, which cost more than they save in a long run. */
  public static ClusterOptions forLongRun(String name) {
    return ClusterOptions.in(newFolder(name)).backend(backend());
  }

  /** One standalone SecureKeeper replica. */
  public static LocalCluster shared() {
    return (LocalCluster) share("shared", () -> LocalCluster.open(options("shared")));
  }

  /** Three SecureKeeper replicas. */
  public static LocalCluster sharedEnsemble() {
    return (LocalCluster)
        share("ensemble", () -> LocalCluster.open(options("shared-ensemble").replicas(3)));
  }

  /** One standalone stock replica, over TLS. */
  public static StockCluster sharedStock() {
    return (StockCluster)
        share(
            "stock",
            () -> StockCluster.open(options("shared-stock"), StockCluster.Transport.TLS_JDK));
  }

  /** Creates a child of the root that no other test uses, and returns its path. */
  public static String subtree(ZooKeeper client) throws KeeperException, InterruptedException {
    return client.create(
        "/test-" + UUID.randomUUID(),
        new byte[0],
        ZooDefs.Ids.OPEN_ACL_UNSAFE,
        CreateMode.PERSISTENT);
  }

  private static synchronized Cluster share(String name, Callable<Cluster> open) {
    try {
      if (!SHARED.containsKey(name)) {
        SHARED.put(name, open.call());
      }
      Cluster cluster = SHARED.get(name);
      cluster.startAll();
      return cluster;
    } catch (Exception e) {
      throw new IllegalStateException("The shared cluster '" + name + "' does not serve", e);
    }
  }
}

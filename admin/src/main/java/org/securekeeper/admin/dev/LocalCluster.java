package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Path;
import org.securekeeper.admin.CommandException;

/** SecureKeeper replicas on this machine, with their owner and its attestation service. */
public final class LocalCluster extends Cluster {
  private LocalCluster(ClusterOptions options) throws IOException {
    super(options, "securekeeper", true, LocalCluster.class);
  }

  /** Writes the cluster's files and starts the attestation service, but no replica. */
  public static LocalCluster open(ClusterOptions options) throws IOException, InterruptedException {
    throw new CommandException("This build has no attestation service yet.");
  }

  /** Returns once all replicas serve. */
  public static LocalCluster start(ClusterOptions options)
      throws IOException, InterruptedException {
    LocalCluster cluster = open(options);
    cluster.orClose(cluster::startAll);
    return cluster;
  }

  /** What owner commands take as {@code --owner}. */
  public Path ownerDir() {
    return dir().resolve("owner");
  }

  public void startAttestationService() throws IOException, InterruptedException {}

  public void stopAttestationService() {}

  @Override
  void issue(String name, Path out) throws IOException {}
}

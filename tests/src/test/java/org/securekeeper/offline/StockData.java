package org.securekeeper.offline;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.admin.dev.StockCluster.Transport;
import org.securekeeper.cluster.Nodes;

/**
 * A folder that a stock server wrote, and what its last client saw.
 *
 * @param version as the server gave it
 */
record StockData(Path dataDir, List<String> listing, String version) {
  /** The sample tree: half in a snapshot, and half in the log of a server that was then killed. */
  static StockData write(ClusterOptions options) throws Exception {
    options.set("maxSessionTimeout", "3600000");
    try (StockCluster stock = StockCluster.start(options, Transport.PLAIN)) {
      try (ZooKeeper client = SampleTree.connect(stock)) {
        SampleTree.writeFirstHalf(client);
      }
      // A standalone server takes a snapshot when it starts.
      stock.replica(1).restart();
      try (ZooKeeper leaving = SampleTree.connect(stock)) {
        Nodes.create(leaving, "/left", "present", CreateMode.EPHEMERAL);
      }
      try (ZooKeeper client = SampleTree.connect(stock)) {
        Nodes.create(client, "/stayed", "present", CreateMode.EPHEMERAL);
        SampleTree.writeSecondHalf(client);
        List<String> listing = Listing.of(client);
        String version = stock.replica(1).ask("srvr").lines().findFirst().orElseThrow();
        stock.replica(1).kill();
        Path dataDir = stock.replica(1).dataDir();
        assertThat(Folders.newest(dataDir, "snapshot").toString()).doesNotContain("snapshot.0");
        return new StockData(dataDir, listing, version);
      }
    }
  }
}

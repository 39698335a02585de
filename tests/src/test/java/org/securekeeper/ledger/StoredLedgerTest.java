package org.securekeeper.ledger;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/**
 * What a replica stored with the ledger on resumes in this build, with no decision of the owner's.
 */
class StoredLedgerTest {
  private static final String EXPORT = "replica-1/data/ledger/export";

  /** The early export reaches the resignation's hash only if each entry is made as it was then. */
  @ParameterizedTest
  @ValueSource(strings = {EXPORT, "early-export"})
  void formatOneResumes(String export) throws Exception {
    Path dir = TestClusters.newFolder("stored-ledger").resolve("cluster");
    Path fixture = TestClusters.checkout().resolve("tests/src/test/resources/ledger-format-1");
    Ledgers.copy(fixture, dir);
    Files.copy(fixture.resolve(export), dir.resolve(EXPORT), REPLACE_EXISTING);

    try (LocalCluster cluster = LocalCluster.start(ClusterOptions.in(dir).quickStart());
        ZooKeeper client = cluster.connect()) {
      assertThat(Ledgers.metric(cluster.replica(1), "generation")).isEqualTo(2);
      assertThat(Nodes.read(client, "/queue")).isEqualTo("second");
      assertThat(Nodes.read(client, "/queue/item-0000000000")).isEqualTo("numbered");
      Ledgers.assertNoAlarm(cluster);
    }
  }
}

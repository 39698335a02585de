package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.backup.Backup;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.offline.PlainNode;
import org.securekeeper.admin.owner.Replacement;
import org.securekeeper.cluster.TestClusters;

/**
 * A trail and a backup of format 1, and their owner's folder, in which every key is being replaced.
 * Never make them again.
 */
class StoredTrailTest {
  private static final Path FIXTURES =
      TestClusters.checkout().resolve("tests/src/test/resources/trail-and-backup-1");

  private Owner owner;

  @BeforeEach
  void restore(@TempDir Path dir) throws IOException {
    owner = new Owner(dir);
    Files.copy(FIXTURES.resolve("owner.json"), owner.file());
  }

  @Test
  void bothOpenBeforeAndAfterTheReplacementsEnd() throws Exception {
    assertBothOpen();
    for (Replacement key : Replacement.values()) {
      owner.run("keys replace --finish --force --skip replica-1", key).succeeded();
    }
    assertBothOpen();
  }

  private void assertBothOpen() throws Exception {
    assertThat(owner.run("audit --from", FIXTURES).succeeded().out())
        .contains("dev  write  create  /secrets", "(the owner)  read  getData  /secrets");
    assertThat(Backup.check(owner.state(), FIXTURES.resolve("backup")).nodes()).isEqualTo(2);
    assertThat(
            owner
                .run("verify --path /secrets --from", FIXTURES.resolve("backup"))
                .succeeded()
                .out())
        .contains("Checked 1 nodes", "No ledger has proved it");
    try (BackupFile backup = BackupFile.open(owner.state(), FIXTURES.resolve("backup"));
        OwnerKeys keys = new OwnerKeys(owner.state())) {
      assertThat(backup)
          .map(keys.opener(backup))
          .noneMatch(PlainNode::damaged)
          .map(PlainNode::path)
          .containsExactly("/", "/secrets");
    }
  }
}

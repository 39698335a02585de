package org.securekeeper.admin.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.TestClusters;

class OvertakenBackupTest {
  @Test
  void aBackupOutlivesTheGenerationInWhichItBegan(@TempDir Path dir) throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("overtaken-backup"))) {
      List<String> lines = new ArrayList<>();
      // The first line is about the server that is absent, and comes before the real one is asked.
      Consumer<String> progress =
          line -> {
            if (lines.isEmpty()) {
              assertDoesNotThrow(() -> cluster.replica(1).restart());
            }
            lines.add(line);
          };
      String servers = "127.0.0.1:" + FreePorts.next() + "," + cluster.connectString();
      OwnerFolder folder = OwnerFolder.open(cluster.ownerDir());

      assertThat(Backup.take(folder, servers, dir.resolve("backup"), progress).proved()).isTrue();
      assertThat(lines).anyMatch(line -> line.contains("not of the generation in force"));
    }
  }
}

package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.Cli;

/** Backups and checkpoints that users already have must stay readable. */
class StoredBackupTest {
  @Test
  void aBackupOfFormat1OpensWhole() throws Exception {
    Fixture backup = Fixture.copy();

    Path plain = Folders.migrated("decrypt", backup.owner(), backup.data());

    assertThat(Listing.of(plain)).isEqualTo(Fixture.listing());
  }

  @Test
  void aCheckpointOfFormat1VouchesForIt() throws Exception {
    Fixture backup = Fixture.copy();

    String report = backup.verifyAgainstCheckpoint(backup.data()).succeeded().out();

    assertThat(report)
        .contains("Checked " + Fixture.listing().size() + " nodes")
        .contains("Genuine and complete.");
  }

  @Test
  void bothOutliveARekey() throws Exception {
    Fixture backup = Fixture.copy();
    String oldName = backup.stored("/app");

    Path rekeyed = Folders.migrated("rekey", backup.owner(), backup.data());

    assertThat(Folders.load(rekeyed).getNode(oldName)).isNull();
    assertThat(Folders.load(rekeyed).getNode(backup.stored("/app"))).isNotNull();
    for (Path data : new Path[] {rekeyed, backup.data()}) {
      assertThat(Listing.of(Folders.migrated("decrypt", backup.owner(), data)))
          .isEqualTo(Fixture.listing());
    }
    backup.verifyAgainstCheckpoint(backup.data()).succeeded();
    assertThat(backup.verifyAgainstCheckpoint(rekeyed).failed().err()).contains("migrate rekey");
    assertThat(Fixture.copy().verify(rekeyed).failed().err()).contains("under keys newer than");
  }

  @Test
  void aCheckpointHoldsNoPlainName() throws Exception {
    Fixture backup = Fixture.copy();
    Path fresh = Folders.unused();

    Cli.run("checkpoint", "--owner", backup.owner(), "--from", backup.data(), "--out", fresh)
        .succeeded();

    assertThat(Files.readString(fresh, ISO_8859_1))
        .contains(backup.stored("/app").substring(1))
        .doesNotContain("db-password", "queue", "billing");
    backup.verify(backup.data(), "--checkpoint", fresh).succeeded();
  }
}

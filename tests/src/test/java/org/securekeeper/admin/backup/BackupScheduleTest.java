package org.securekeeper.admin.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.BackupPlan;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

class BackupScheduleTest {
  @TempDir Path dir;

  @Test
  void theServiceTakesAndPrunesBackupsAndTheCheckMissesOne() throws Exception {
    try (LocalCluster cluster = LocalCluster.start(TestClusters.options("schedule"))) {
      Path owner = cluster.ownerDir();
      OwnerFolder folder = OwnerFolder.open(owner);
      assertThat(apply(owner, "backups: {every: 1h, keep: 2, folder: kept}").succeeded().out())
          .contains("+ backups every 1h into " + dir.resolve("kept"));
      assertThat(check(owner)).contains("A backup is overdue", "holds none");
      OwnerState state = folder.read();
      BackupPlan plan = state.backups().orElseThrow();
      Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
      Path foreign =
          Files.createFile(Files.createDirectory(plan.folder()).resolve("monday.backup"));

      for (int minutesAgo : new int[] {300, 200, 190, 100}) {
        BackupSchedule.takeIfDue(folder, now.minus(Duration.ofMinutes(minutesAgo)));
      }
      Path older = plan.file(state, now.minus(Duration.ofMinutes(200)));
      Path newer = plan.file(state, now.minus(Duration.ofMinutes(100)));
      assertThat(files(plan)).containsExactlyInAnyOrder(foreign, older, newer);
      assertThat(check(owner)).contains("A backup is overdue: the last is of");

      cluster.stopAll();
      assertThatThrownBy(() -> BackupSchedule.takeIfDue(folder, now))
          .hasMessageContaining("No replica");
      assertThat(files(plan)).containsExactlyInAnyOrder(foreign, older, newer);

      cluster.startAll();
      cluster.stopAttestationService();
      try (Child service =
          Cli.spawn("attest", "--owner", owner, "--listen", "127.0.0.1:" + port(cluster))) {
        await().atMost(Duration.ofMinutes(2)).until(() -> Files.notExists(older));
        assertThat(check(owner)).doesNotContain("backup");
        assertThat(
                Backup.check(state, plan.taken(state, Instant.now()).lastEntry().getValue())
                    .proved())
            .isTrue();
      }
      cluster.startAttestationService();
      apply(owner, "backups: off").succeeded();
      assertThat(folder.read().backups()).isEmpty();
    }
  }

  @Test
  void aMistakeInTheScheduleIsRefusedWithItsLine() throws Exception {
    Path owner = dir.resolve("owner");
    OwnerFolder.init(owner, false, null, state -> {});
    assertThat(apply(owner, "backups: {every: 5s, keep: 2, folder: b}").failed().err())
        .contains("line 1", "a minute apart");
    assertThat(apply(owner, "backups: {every: 1d, keep: 0, folder: b}").failed().err())
        .contains("line 1", "at least one");
    assertThat(apply(owner, "backups: {every: 1d, keep: 2}").failed().err())
        .contains("line 1", "folder");
    assertThat(apply(owner, "backups: on").failed().err()).contains("line 1", "off");
  }

  private Outcome apply(Path owner, String yaml) throws IOException {
    return Cli.run("apply", "--owner", owner, Files.writeString(dir.resolve("cluster.yaml"), yaml));
  }

  private static String port(LocalCluster cluster) throws IOException {
    return Files.readString(cluster.replica(1).config())
        .replaceFirst("(?s).*attestationService=[^\\n]*:(\\d+).*", "$1");
  }

  private static String check(Path owner) {
    return Cli.run("status", "--owner", owner, "--check").out();
  }

  private static List<Path> files(BackupPlan plan) throws IOException {
    try (Stream<Path> files = Files.list(plan.folder())) {
      return files.toList();
    }
  }
}

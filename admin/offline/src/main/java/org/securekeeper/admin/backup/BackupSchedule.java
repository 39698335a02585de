package org.securekeeper.admin.backup;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.BackupPlan;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Standby;
import org.securekeeper.base.SafeText;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the backups of the owner's {@link BackupPlan}, and follows changes to that by itself. */
public final class BackupSchedule implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackupSchedule.class);
  private static final Duration POLL = Duration.ofSeconds(2);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(30);
  private static final Duration DRAFT_ABANDONED = Duration.ofDays(1);

  private final OwnerFolder folder;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(
          new DefaultThreadFactory("securekeeper-backups", true));

  private BackupSchedule(OwnerFolder folder) {
    this.folder = folder;
  }

  public static BackupSchedule start(OwnerFolder folder) {
    BackupSchedule schedule = new BackupSchedule(folder);
    schedule.thread.execute(schedule::tick);
    return schedule;
  }

  /** Old files go only once a new one has passed all checks. A standby takes none. */
  static void takeIfDue(OwnerFolder folder, Instant now) throws IOException, InterruptedException {
    OwnerState state = folder.read();
    BackupPlan plan = state.backups().orElse(null);
    if (plan == null || Standby.is(folder)) {
      return;
    }
    NavigableMap<Instant, Path> taken = plan.taken(state, now);
    if (!taken.isEmpty() && now.isBefore(taken.lastKey().plus(plan.every()))) {
      return;
    }
    Path file = plan.file(state, now);
    Backup.Summary backup =
        Backup.take(folder, Servers.ofRoster(folder), file, BackupSchedule::note);
    LOG.info(
        "Backed up {} nodes at zxid 0x{} into {}",
        backup.nodes(),
        Long.toHexString(backup.zxid()),
        file);
    while (taken.size() >= plan.keep()) {
      Files.deleteIfExists(taken.pollFirstEntry().getValue());
    }
    try (DirectoryStream<Path> drafts = Files.newDirectoryStream(plan.folder(), Backup.DRAFTS)) {
      for (Path draft : drafts) {
        if (Files.getLastModifiedTime(draft).toInstant().plus(DRAFT_ABANDONED).isBefore(now)) {
          Files.deleteIfExists(draft);
        }
      }
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  /** A replica that was passed over may have lied, which someone should hear of. */
  private static void note(String progress) {
    if (progress.startsWith(Backup.PASSED_OVER)) {
      LOG.warn("{}", SafeText.escape(progress));
    }
  }

  /** No failure may end the schedule. */
  private void tick() {
    Duration pause = POLL;
    try {
      takeIfDue(folder, Instant.now());
    } catch (InterruptedException e) {
      return;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      String why = e instanceof CommandException ? String.valueOf(e.getMessage()) : e.toString();
      LOG.error(
          "The scheduled backup has failed, and will be tried again: {}", SafeText.escape(why));
      pause = AFTER_FAILURE;
    }
    if (!thread.isShutdown()) {
      var unused = thread.schedule(this::tick, pause.toMillis(), TimeUnit.MILLISECONDS);
    }
  }
}

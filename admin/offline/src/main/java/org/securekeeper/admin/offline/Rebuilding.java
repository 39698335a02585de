package org.securekeeper.admin.offline;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;

/** Makes a cluster's data of a backup, under the owner's current keys. */
public final class Rebuilding implements AutoCloseable {
  /** Room for the elections that the owner has not seen. */
  private static final long EPOCHS_SKIPPED = 1000;

  private static final long LAST_EPOCH = Integer.MAX_VALUE - 1_000_000;

  private final OwnerFolder owner;
  private final BackupFile backup;
  private final OwnerKeys keys;
  private final Migration migration;
  private final Consumer<String> progress;
  private long zxid;
  private Consumer<OwnerState> adoption = state -> {};

  /** Checks the whole file. */
  public Rebuilding(
      OwnerFolder owner, BackupFile backup, Consumer<String> findings, Consumer<String> progress)
      throws IOException {
    if (backup.isOfClientReads()) {
      throw new CommandException(
          "This backup has format 1, which keeps no Stats. Start an empty cluster, and restore it with --path /.");
    }
    this.owner = owner;
    this.backup = backup;
    this.progress = progress;
    keys = new OwnerKeys(owner.read());
    try {
      migration =
          new Migration(
              backup,
              keys.formOf(backup),
              keys.current(),
              false,
              finding -> findings.accept(finding.toString()));
      migration.survey(new Progress(progress, "Checking", backup.size()));
    } catch (RuntimeException e) {
      keys.close();
      throw e;
    }
  }

  /** Changes nothing in the owner's folder. Returns the number of nodes. */
  public long write(DataImage.Sink sink) throws IOException {
    long epoch = nextEpoch();
    zxid = ZxidUtils.makeZxid(epoch, 0);
    var position = new DataImage.Position(zxid, epoch, epoch);
    try (DataImage image = new DataImage(owner, keys.current(), position, sink)) {
      long nodes =
          migration.write(
              image,
              new AclReport(keys::admitsScheme),
              new Progress(progress, "Sending", backup.size()));
      adoption = image.finish();
      return nodes;
    }
  }

  /** Makes what was written the cluster's data, and returns the zxid that it goes on from. */
  public long commit() throws IOException {
    owner.update("restore --all, from the backup of " + backup.time(), adoption);
    LedgerHistory.noteRestore(owner, zxid);
    return zxid;
  }

  @Override
  public void close() {
    keys.close();
  }

  /** The clock keeps zxids rising even if the owner's folder is older than an earlier restore. */
  private long nextEpoch() throws IOException {
    long seen =
        ZxidUtils.getEpochFromZxid(Math.max(backup.zxid(), LedgerHistory.highestZxid(owner)));
    if (seen > LAST_EPOCH) {
      throw new CommandException(
          "A host has used up the zxids, so none can follow. Start a new cluster, and restore the backup with --path /.");
    }
    long hours = Duration.between(Instant.EPOCH, Instant.now()).toHours();
    return Math.max(seen + EPOCHS_SKIPPED, hours);
  }
}

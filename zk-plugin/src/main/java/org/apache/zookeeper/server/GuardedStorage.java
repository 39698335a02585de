package org.apache.zookeeper.server;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.LogBuffer;
import org.apache.zookeeper.server.persistence.SnapStream;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.securekeeper.server.monitor.LastWords;

/**
 * ZooKeeper's log and snapshots, with the process ending at the first write that fails. Left to
 * itself, a member of an ensemble would rejoin and append behind a torn transaction, where the next
 * start stops reading. To ZooKeeper halting is a crash, after which it has all that it
 * acknowledged.
 */
public final class GuardedStorage extends FileTxnSnapLog {
  private static final long LEAST_ROOM = 1 << 20;

  private final File logs;
  private final File snapshots;
  private volatile Runnable beforeHalt = () -> {};

  public GuardedStorage(QuorumPeerConfig config) throws IOException {
    super(config.getDataLogDir(), config.getDataDir());
    logs = config.getDataLogDir();
    snapshots = config.getDataDir();
    if (config.getPurgeInterval() > 0 && (isFull(logs) || isFull(snapshots))) {
      PurgeTxnLog.purge(logs, snapshots, config.getSnapRetainCount());
    }
    // A start can write over the newest snapshot, which may be the only one.
    for (File folder : List.of(logs, snapshots)) {
      if (isFull(folder)) {
        throw halt("the disk of " + folder + " is full");
      }
    }
  }

  /** It runs on the thread that has failed to write, which so writes nothing more. */
  public void beforeHalt(Runnable lastDeed) {
    beforeHalt = lastDeed;
  }

  @Override
  public boolean append(Request request) {
    try {
      boolean logged = super.append(request);
      LogBuffer.enlarge(this);
      return logged;
    } catch (IOException e) {
      throw halt("the transaction log", logs, e);
    }
  }

  @Override
  public void commit() {
    try {
      super.commit();
    } catch (IOException e) {
      throw halt("the transaction log", logs, e);
    }
  }

  @Override
  public void rollLog() {
    try {
      super.rollLog();
    } catch (IOException e) {
      throw halt("the transaction log", logs, e);
    }
  }

  @Override
  public File save(DataTree tree, ConcurrentHashMap<Long, Integer> sessions, boolean sync) {
    long zxid = tree.lastProcessedZxid;
    try {
      return super.save(tree, sessions, sync);
    } catch (IOException e) {
      deleteUnfinishedSnapshot(zxid);
      throw halt("a snapshot", snapshots, e);
    }
  }

  /** For the other files that a member of an ensemble keeps beside its snapshots. */
  public Error halt(String what, IOException cause) {
    return halt(what, snapshots, cause);
  }

  /** It would keep the room that the next start needs. */
  private void deleteUnfinishedSnapshot(long zxid) {
    try {
      for (File file : findNRecentSnapshots(1)) {
        if (Util.getZxidFromName(file.getName(), "snapshot") >= zxid
            && !SnapStream.isValidSnapshot(file)) {
          Files.delete(file.toPath());
        }
      }
    } catch (IOException e) {
      // ZooKeeper passes over such a file.
    }
  }

  /** Some file systems know no sizes, and give 0 for both. */
  private static boolean isFull(File folder) {
    return folder.getTotalSpace() > 0 && folder.getUsableSpace() < LEAST_ROOM;
  }

  private Error halt(String what, File folder, IOException cause) {
    return halt("it cannot write %s in %s (%s)".formatted(what, folder, cause));
  }

  private Error halt(String reason) {
    LastWords.say(reason + ": make room or mend the disk, and start it again");
    try {
      beforeHalt.run();
    } finally {
      Runtime.getRuntime().halt(ExitCode.UNABLE_TO_ACCESS_DATADIR.getValue());
    }
    return new AssertionError("The JVM has halted");
  }
}

package org.securekeeper.admin.offline;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.zookeeper.server.util.ZxidUtils;

/** Applies the transactions that follow a snapshot, and notices those that are missing. */
final class Replay implements Consumer<Transaction> {
  private final FolderState state;
  private final long snapshotZxid;
  private long previous;
  private boolean digestsAgree = true;

  Replay(FolderState state) {
    this.state = state;
    this.snapshotZxid = state.zxid();
    this.previous = snapshotZxid;
  }

  @Override
  public void accept(Transaction transaction) {
    long zxid = transaction.zxid();
    // ZooKeeper skips the log's start only. It applies an old zxid that comes later, and so do we:
    // a forged one must not reach a restored server unseen.
    if (zxid <= snapshotZxid && previous == snapshotZxid) {
      return;
    }
    boolean startsEpoch = zxid > previous && ZxidUtils.getCounterFromZxid(zxid) == 1;
    if (zxid > previous + 1 && !startsEpoch) {
      state.faults.add("the log jumps from zxid 0x%x to 0x%x".formatted(previous, zxid));
    } else if (zxid <= previous) {
      state.notes.add("the log repeats zxid 0x%x".formatted(zxid));
    }
    previous = Math.max(previous, zxid);
    try {
      // Only a note: the digest depends on the writer's default character set.
      if (!transaction.applyTo(state) && digestsAgree) {
        digestsAgree = false;
        state.notes.add("ZooKeeper's own digest of the tree differs at zxid 0x%x".formatted(zxid));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package org.apache.zookeeper.server;

import static org.apache.zookeeper.server.util.ZxidUtils.getCounterFromZxid;
import static org.apache.zookeeper.server.util.ZxidUtils.getEpochFromZxid;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.Queue;
import java.util.function.LongSupplier;
import org.apache.zookeeper.server.quorum.Leader.Proposal;

/**
 * The leader's log for a learner that returns, read before ZooKeeper asks for it. ZooKeeper reads
 * it from a file's start under a lock that keeps the leader from applying anything. The leader's
 * ledger would endorse nothing meanwhile, and with the learner away the others need its word.
 */
final class LogAhead extends TxnLogProposalIterator {
  final long learnersZxid;
  private final Queue<Proposal> read = new ArrayDeque<>();
  private final Iterator<Proposal> rest;

  /**
   * @param inMemory gives the oldest zxid that the leader has without its log
   */
  LogAhead(long learnersZxid, Iterator<Proposal> log, LongSupplier inMemory) {
    super(null);
    this.learnersZxid = learnersZxid;
    this.rest = log;
    for (long zxid = 0; zxid < inMemory.getAsLong() && log.hasNext(); ) {
      Proposal next = log.next();
      boolean lacksLearners = zxid < learnersZxid && getCounterFromZxid(learnersZxid) != 0;
      zxid = next.getZxid();
      // Of those before the learner's own, ZooKeeper needs the last, to cut a stray one off.
      if (zxid < learnersZxid) {
        read.clear();
      }
      read.add(next);
      if (lacksLearners && getEpochFromZxid(zxid) > getEpochFromZxid(learnersZxid)) {
        break; // ZooKeeper cuts no learner back across epochs, and sends a snapshot.
      }
    }
  }

  @Override
  public boolean hasNext() {
    return !read.isEmpty() || rest.hasNext();
  }

  @Override
  public Proposal next() {
    return read.isEmpty() ? rest.next() : read.remove();
  }

  @Override
  public void close() {
    if (rest instanceof TxnLogProposalIterator file) {
      file.close();
    }
  }
}

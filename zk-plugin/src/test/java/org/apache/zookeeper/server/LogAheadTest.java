package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.zookeeper.server.quorum.Leader;
import org.apache.zookeeper.server.quorum.Leader.Proposal;
import org.apache.zookeeper.server.quorum.QuorumPacket;
import org.junit.jupiter.api.Test;

class LogAheadTest {
  private final List<Long> read = new ArrayList<>();

  @Test
  void itReadsUpToWhatTheLeaderHasInMemoryAndLeavesTheRestInTheFile() {
    LogAhead log = new LogAhead(30, log(10, 20, 30, 40, 50, 60, 70), () -> 50);
    assertThat(read).containsExactly(10L, 20L, 30L, 40L, 50L);
    assertThat(zxids(log)).containsExactly(20L, 30L, 40L, 50L, 60L, 70L);
  }

  @Test
  void itKeepsTheTransactionToWhichAStrayLearnerIsCutBack() {
    assertThat(zxids(new LogAhead(35, log(10, 20, 30, 40), () -> 40))).containsExactly(30L, 40L);
  }

  @Test
  void itReadsIntoTheNextEpochOnlyForALearnerThatNeedsNoSnapshot() {
    long next = 1L << 32;
    new LogAhead(25, log(10, 20, next + 1, next + 2), () -> next + 2).close();
    assertThat(read).containsExactly(10L, 20L, next + 1);
    for (long learners : new long[] {20, next}) {
      read.clear();
      new LogAhead(learners, log(10, 20, 2 * next + 1, 2 * next + 2), () -> 3 * next).close();
      assertThat(read).endsWith(2 * next + 2);
    }
  }

  @Test
  void itFollowsALeaderThatGoesOnMeanwhile() {
    new LogAhead(10, log(10, 20, 30, 40, 50, 60), () -> 20 + 5L * read.size()).close();
    assertThat(read).containsExactly(10L, 20L, 30L, 40L);
  }

  @Test
  void aLogThatZooKeeperWillNotUseStaysEmpty() {
    assertThat(zxids(new LogAhead(10, TxnLogProposalIterator.EMPTY_ITERATOR, () -> 50))).isEmpty();
  }

  private Iterator<Proposal> log(long... zxids) {
    return LongStream.of(zxids)
        .peek(read::add)
        .mapToObj(zxid -> new Proposal(new QuorumPacket(Leader.PROPOSAL, zxid, null, null)))
        .iterator();
  }

  private static List<Long> zxids(Iterator<Proposal> log) {
    List<Long> zxids = new ArrayList<>();
    log.forEachRemaining(proposal -> zxids.add(proposal.getZxid()));
    return zxids;
  }
}

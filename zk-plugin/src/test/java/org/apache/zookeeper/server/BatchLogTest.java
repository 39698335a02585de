package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.persistence.TxnLog.TxnIterator;
import org.apache.zookeeper.server.quorum.Leader;
import org.apache.zookeeper.server.quorum.QuorumPacket;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BatchLogTest {
  @Test
  void onlyItsOwnTransactionIsLoggedFromAProposal(@TempDir Path folder) throws IOException {
    ZooKeeperServer server = new ZooKeeperServer(folder.toFile(), folder.toFile(), 2_000);
    RequestProcessor next =
        new RequestProcessor() {
          @Override
          public void processRequest(Request request) {}

          @Override
          public void shutdown() {}
        };
    BatchLog log = new BatchLog(server, next);
    log.start();
    log.processRequest(delete(1, "/unannounced"));
    log.expect(proposal(2, "/proposed"));
    log.processRequest(delete(2, "/written-anew"));
    log.expect(proposal(9, "/another"));
    log.processRequest(delete(3, "/own"));
    log.shutdown();

    List<String> logged = new ArrayList<>();
    try (TxnIterator file = server.getTxnLogFactory().readTxnLog(1)) {
      do {
        logged.add(((DeleteTxn) file.getTxn()).getPath());
      } while (file.next());
    }
    assertThat(logged).containsExactly("/unannounced", "/proposed", "/own");
  }

  /** As a leader's does when it has run out of zxids. */
  @Test
  void aThreadCanStopTheLogInTheMiddleOfItsBatch(@TempDir Path folder) throws IOException {
    ZooKeeperServer server = new ZooKeeperServer(folder.toFile(), folder.toFile(), 2_000);
    BatchLog log = new BatchLog(server, new FinalRequestProcessor(server));
    log.start();
    assertTimeoutPreemptively(
        Duration.ofSeconds(30),
        () -> {
          while (log.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
          }
          Wakes.batch(log::shutdown);
        });
    assertThat(log.isAlive()).isFalse();
  }

  private static QuorumPacket proposal(long zxid, String path) {
    return new QuorumPacket(Leader.PROPOSAL, zxid, delete(zxid, path).getSerializeData(), null);
  }

  private static Request delete(long zxid, String path) {
    return new Request(new TxnHeader(1, 0, zxid, 0, OpCode.delete), new DeleteTxn(path), null);
  }
}

package org.apache.zookeeper.server;

import static org.apache.zookeeper.server.quorum.ProposalRequestProcessor.FORWARD_LEARNER_REQUESTS_TO_COMMIT_PROCESSOR_DISABLED;

import java.util.Properties;
import org.apache.zookeeper.server.quorum.CommitProcessor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** ZooKeeper's own settings, where a replica needs them otherwise. */
public final class StockSettings {
  private static final Logger LOG = LoggerFactory.getLogger(StockSettings.class);

  private StockSettings() {}

  /** Takes ZooKeeper's and Netty's own ways to less work, unless the operator has chosen. */
  public static void spareWork(Properties system, boolean inEnsemble) {
    system.putIfAbsent(CommitProcessor.ZOOKEEPER_COMMIT_PROC_NUM_WORKER_THREADS, "0");
    system.putIfAbsent(FORWARD_LEARNER_REQUESTS_TO_COMMIT_PROCESSOR_DISABLED, "true");
    system.putIfAbsent(CommitProcessor.ZOOKEEPER_COMMIT_PROC_MAX_COMMIT_BATCH_SIZE, "64");
    // Fewer loops share more of each call into an enclave. Replication needs the other cores.
    int cores = Runtime.getRuntime().availableProcessors();
    system.putIfAbsent(
        "io.netty.eventLoopThreads", String.valueOf(inEnsemble ? (cores + 1) / 2 : cores));
  }

  /** JMX can turn eager checks on at any time, so call this regularly. */
  public static void fitTheLedger() {
    // The admin server's restore would replace the tree behind the ledger's back.
    System.setProperty("zookeeper.admin.restore.enabled", "false");
    if (ZooKeeperServer.isEnableEagerACLCheck()) {
      LOG.warn("Turning enableEagerACLCheck off: the ledger must see each refusal in the log");
      ZooKeeperServer.setEnableEagerACLCheck(false);
    }
  }
}

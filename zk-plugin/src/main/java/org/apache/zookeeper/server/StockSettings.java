package org.apache.zookeeper.server;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** ZooKeeper's own settings, where a replica needs them otherwise. */
public final class StockSettings {
  private static final Logger LOG = LoggerFactory.getLogger(StockSettings.class);

  private StockSettings() {}

  /** JMX can turn eager checks on at any time, so call this regularly. */
  public static void logEveryRefusal() {
    if (ZooKeeperServer.isEnableEagerACLCheck()) {
      LOG.warn("Turning enableEagerACLCheck off: the ledger must see each refusal in the log");
      ZooKeeperServer.setEnableEagerACLCheck(false);
    }
  }
}

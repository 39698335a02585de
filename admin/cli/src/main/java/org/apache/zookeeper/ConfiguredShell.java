package org.apache.zookeeper;

import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.apache.zookeeper.client.ZKClientConfig;

/**
 * ZooKeeper's command-line client, on a config object where the stock one takes only a file. It
 * lives here because that client's loop is private to this package.
 */
public final class ConfiguredShell extends ZooKeeperMain {
  private static final int TIMEOUT_SECONDS = 30;

  private final ZKClientConfig config;

  public ConfiguredShell(ZKClientConfig config) {
    super((ZooKeeper) null);
    this.config = config;
  }

  /** Runs one command, or else those of the input, and exits with the last one's code. */
  public void runAndExit(String servers, String... command)
      throws IOException, InterruptedException {
    cl.parseOptions(command);
    connectToZK(servers);
    run();
  }

  /** The command {@code connect} comes here too, so it cannot leave TLS behind. */
  @Override
  protected void connectToZK(String servers) throws IOException, InterruptedException {
    if (zk != null) {
      zk.close();
    }
    CountDownLatch connected = new CountDownLatch(1);
    Watcher watcher =
        event -> {
          if (event.getState() == KeeperState.SyncConnected && connected.getCount() > 0) {
            connected.countDown();
          } else if (getPrintWatches()) {
            printMessage(event.toString());
          }
        };
    host = servers;
    zk = new ZooKeeperAdmin(servers, TIMEOUT_SECONDS * 1000, watcher, config);
    if (!connected.await(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
      zk.close();
      throw new IOException(
          "No replica of %s gave a session. They are down, or do not accept this client's certificate"
              .formatted(servers));
    }
  }
}

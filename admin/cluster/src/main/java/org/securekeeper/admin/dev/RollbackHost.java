package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.securekeeper.server.SecureKeeperMain;

/**
 * The demo's dishonest host: a member of an ensemble that puts old values back into its running
 * tree. It has no key, and does only what any host could. An order is a file in its folder.
 */
public final class RollbackHost {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final long POLL_MILLIS = 20;

  /** What the host can be told to do. */
  public enum Order {
    REMEMBER,
    ROLL_BACK;

    /** Returns once the replica, whose main class is this host, has carried it out. */
    public void giveTo(Replica replica) throws IOException, InterruptedException {
      Path file = Files.createFile(replica.dir().resolve(name()));
      long deadline = System.nanoTime() + TIMEOUT.toNanos();
      while (Files.exists(file)) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("The host of " + replica + " did not carry out " + this + ".");
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Stored(byte[] data, Stat stat) {}

  private final Map<String, Stored> remembered = new HashMap<>();

  private RollbackHost() {}

  public static void main(String[] args) {
    Thread host = new Thread(() -> new RollbackHost().obey(Path.of(args[0])), "rollback-host");
    host.setDaemon(true);
    host.start();
    SecureKeeperMain.main(args);
  }

  private void obey(Path config) {
    try {
      while (true) {
        for (Order order : Order.values()) {
          Path file = config.resolveSibling(order.name());
          if (Files.exists(file)) {
            switch (order) {
              case REMEMBER -> remember(tree(), "/");
              case ROLL_BACK -> rollBack(tree());
            }
            Files.delete(file);
          }
        }
        Thread.sleep(POLL_MILLIS);
      }
    } catch (IOException | InterruptedException | NoNodeException e) {
      throw new IllegalStateException("The host takes no more orders", e);
    }
  }

  private void remember(DataTree tree, String path) throws NoNodeException {
    Stat stat = new Stat();
    remembered.put(path, new Stored(tree.getData(path, stat, null), stat));
    for (String child : tree.getChildren(path, null, null)) {
      remember(tree, (path.equals("/") ? "" : path) + "/" + child);
    }
  }

  private void rollBack(DataTree tree) throws NoNodeException {
    for (Map.Entry<String, Stored> node : remembered.entrySet()) {
      Stat old = node.getValue().stat;
      if (tree.statNode(node.getKey(), null).getMzxid() != old.getMzxid()) {
        tree.setData(
            node.getKey(), node.getValue().data, old.getVersion(), old.getMzxid(), old.getMtime());
      }
    }
  }

  private static DataTree tree() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(QuorumPeer.class::isInstance)
        .map(peer -> ((QuorumPeer) peer).getActiveServer().getZKDatabase().getDataTree())
        .findAny()
        .orElseThrow();
  }
}

package org.securekeeper.ledger;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.SessionTracker;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.server.SecureKeeperMain;

/**
 * A standalone replica whose host edits the running tree when a test tells it to. It has no key.
 */
public final class LyingHost {
  public enum Edit {
    /** Keeps a copy of the node. */
    REMEMBER,
    /** Makes the node as it was when remembered, even if it has been deleted. */
    PUT_BACK,
    HIDE,
    CLEAR_OWNER,
    /** Ends the session that owns the node, and goes on answering its connection. */
    END_OWNER
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Copy(String path, byte[] data, StatPersisted stat) {}

  private final Map<Long, Copy> copies = new HashMap<>();

  private LyingHost() {}

  public static void main(String[] args) {
    Thread host = new Thread(() -> new LyingHost().obeyOrdersIn(Path.of(args[0]).getParent()));
    host.setDaemon(true);
    host.start();
    SecureKeeperMain.main(args);
  }

  /** Called in the test's JVM, which knows a node by its czxid. Returns the stored path. */
  public static String order(Replica replica, Edit edit, Stat node) throws IOException {
    Path order = replica.dir().resolve("order");
    Files.move(
        Files.writeString(replica.dir().resolve("draft"), edit + " " + node.getCzxid()),
        order,
        ATOMIC_MOVE);
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> Files.notExists(order));
    return Files.readString(replica.dir().resolve("edited"));
  }

  private void obeyOrdersIn(Path dir) {
    Path order = dir.resolve("order");
    try {
      while (true) {
        if (Files.exists(order)) {
          String[] words = Files.readString(order).split(" ", -1);
          Files.writeString(
              dir.resolve("edited"), edit(Edit.valueOf(words[0]), Long.parseLong(words[1])));
          Files.delete(order);
        }
        Thread.sleep(10);
      }
    } catch (Exception e) {
      throw new IllegalStateException("Cannot edit the tree", e);
    }
  }

  private String edit(Edit edit, long czxid) throws ReflectiveOperationException, KeeperException {
    DataTree tree = server().getZKDatabase().getDataTree();
    if (edit != Edit.PUT_BACK) {
      String path = find(tree, "", czxid);
      DataNode node = tree.getNode(path);
      StatPersisted stat = new StatPersisted();
      stat.copyFrom(node.stat);
      copies.put(czxid, new Copy(path, node.getData(), stat));
    }
    Copy copy = copies.get(czxid);
    switch (edit) {
      case REMEMBER -> {}
      case PUT_BACK -> {
        if (tree.getNode(copy.path) == null) {
          tree.createNode(copy.path, copy.data, ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, czxid, 0);
        }
        tree.setData(copy.path, copy.data, 0, 0, 0);
        tree.getNode(copy.path).stat.copyFrom(copy.stat);
      }
      case HIDE -> tree.deleteNode(copy.path, czxid);
      case CLEAR_OWNER -> tree.getNode(copy.path).stat.setEphemeralOwner(0);
      case END_OWNER -> endInSecret(copy.stat.getEphemeralOwner());
    }
    return copy.path;
  }

  private static void endInSecret(long session) throws ReflectiveOperationException {
    ZooKeeperServer server = server();
    // ZooKeeper hangs up on the session's connection, and drops what an untracked session sends.
    ((Map<?, ?>) field(ServerCnxnFactory.class, "sessionMap").get(server.getServerCnxnFactory()))
        .remove(session);
    SessionTracker honest = server.getSessionTracker();
    InvocationHandler neverEnding =
        (proxy, method, args) ->
            Set.of("setSessionClosing", "removeSession").contains(method.getName())
                    && args[0].equals(session)
                ? null
                : method.invoke(honest, args);
    Class<?>[] type = {SessionTracker.class};
    field(ZooKeeperServer.class, "sessionTracker")
        .set(server, Proxy.newProxyInstance(type[0].getClassLoader(), type, neverEnding));
    server.expire(session);
  }

  private static String find(DataTree tree, String path, long czxid) {
    DataNode node = tree.getNode(path);
    if (node.stat.getCzxid() == czxid) {
      return path;
    }
    return node.getChildren().stream()
        .map(child -> find(tree, path + "/" + child, czxid))
        .filter(found -> !found.isEmpty())
        .findAny()
        .orElse("");
  }

  private static ZooKeeperServer server() throws ReflectiveOperationException {
    Thread prep =
        Thread.getAllStackTraces().keySet().stream()
            .filter(PrepRequestProcessor.class::isInstance)
            .findAny()
            .orElseThrow();
    return (ZooKeeperServer) field(PrepRequestProcessor.class, "zks").get(prep);
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}

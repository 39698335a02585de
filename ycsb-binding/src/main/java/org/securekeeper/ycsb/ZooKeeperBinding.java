package org.securekeeper.ycsb;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ConfigException;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;
import site.ycsb.workloads.CoreWorkload;

/**
 * YCSB's way into SecureKeeper and stock ZooKeeper alike, through ZooKeeper's own client. A record
 * is the znode {@code /table/key}, and each YCSB thread has a session of its own.
 */
public final class ZooKeeperBinding extends DB {
  /** The servers, with an optional chroot. Required. */
  public static final String CONNECT_STRING = "zookeeper.connectString";

  /** A client configuration file. Other {@code zookeeper.*} properties override what it says. */
  public static final String CLIENT_CONFIG = "zookeeper.clientConfig";

  /** Milliseconds; also how long {@link #init} waits for a session. */
  public static final String SESSION_TIMEOUT = "zookeeper.sessionTimeout";

  private @Nullable ZooKeeper session;
  private boolean updatesReplaceRecords;

  @Override
  public void init() throws DBException {
    Properties properties = getProperties();
    String servers = properties.getProperty(CONNECT_STRING, "").strip();
    if (servers.isEmpty()) {
      throw new DBException("Name the servers with -p " + CONNECT_STRING + "=HOST:PORT.");
    }
    updatesReplaceRecords =
        Boolean.parseBoolean(properties.getProperty(CoreWorkload.WRITE_ALL_FIELDS_PROPERTY));
    try {
      int timeout = Integer.parseInt(properties.getProperty(SESSION_TIMEOUT, "30000").strip());
      CountDownLatch connected = new CountDownLatch(1);
      session =
          new ZooKeeper(
              servers,
              timeout,
              event -> {
                if (event.getState() == KeeperState.SyncConnected) {
                  connected.countDown();
                }
              },
              clientConfig(properties));
      if (!connected.await(timeout, TimeUnit.MILLISECONDS)) {
        cleanup();
        throw new DBException(
            "No session with " + servers + ". Check the address and " + CLIENT_CONFIG + ".");
      }
    } catch (IOException | ConfigException | IllegalArgumentException e) {
      throw new DBException("Check the zookeeper.* properties: " + e.getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DBException(e);
    }
  }

  private static ZKClientConfig clientConfig(Properties properties) throws ConfigException {
    String file = properties.getProperty(CLIENT_CONFIG);
    ZKClientConfig config = file == null ? new ZKClientConfig() : new ZKClientConfig(Path.of(file));
    for (String name : properties.stringPropertyNames()) {
      if (name.startsWith("zookeeper.")) {
        config.setProperty(name, properties.getProperty(name));
      }
    }
    return config;
  }

  @Override
  public void cleanup() {
    try {
      if (session != null) {
        session.close();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public Status read(
      String table, String key, @Nullable Set<String> fields, Map<String, ByteIterator> result) {
    return attempt(
        table,
        key,
        (zk, path) ->
            fetch(zk, path, new Stat())
                .forEach(
                    (name, value) -> {
                      if (fields == null || fields.contains(name)) {
                        result.put(name, new ByteArrayByteIterator(value));
                      }
                    }));
  }

  /** ZooKeeper keeps children in no order, so it has no scan. */
  @Override
  @SuppressWarnings("NonApiType") // YCSB's signature.
  public Status scan(
      String table,
      String startKey,
      int count,
      @Nullable Set<String> fields,
      Vector<HashMap<String, ByteIterator>> result) {
    return Status.NOT_IMPLEMENTED;
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    Map<String, byte[]> changes = bytes(values);
    return attempt(
        table,
        key,
        (zk, path) -> {
          if (updatesReplaceRecords) {
            zk.setData(path, RecordFormat.encode(changes), -1);
            return;
          }
          boolean merged = false;
          while (!merged) {
            merged = merge(zk, path, changes);
          }
        });
  }

  /** Returns false if another writer came first: writing anyway would lose its fields. */
  private static boolean merge(ZooKeeper zk, String path, Map<String, byte[]> changes)
      throws KeeperException, InterruptedException, IOException {
    Stat stat = new Stat();
    Map<String, byte[]> fields = fetch(zk, path, stat);
    fields.putAll(changes);
    try {
      zk.setData(path, RecordFormat.encode(fields), stat.getVersion());
      return true;
    } catch (KeeperException.BadVersionException e) {
      return false;
    }
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    byte[] data = RecordFormat.encode(bytes(values));
    return attempt(
        table,
        key,
        (zk, path) -> {
          try {
            zk.create(path, data, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
          } catch (KeeperException.NoNodeException e) {
            createTable(zk, table);
            zk.create(path, data, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
          }
        });
  }

  private static void createTable(ZooKeeper zk, String table)
      throws KeeperException, InterruptedException {
    try {
      zk.create("/" + table, new byte[0], Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
    } catch (KeeperException.NodeExistsException e) {
      // Another thread came first.
    }
  }

  @Override
  public Status delete(String table, String key) {
    return attempt(table, key, (zk, path) -> zk.delete(path, -1));
  }

  private static Map<String, byte[]> fetch(ZooKeeper zk, String path, Stat stat)
      throws KeeperException, InterruptedException, IOException {
    try {
      return RecordFormat.decode(zk.getData(path, false, stat));
    } catch (KeeperException.NoNodeException e) {
      // This replica may trail the one that took the insert. The check is a write, so it is
      // answered after that insert. On a leader, sync is not.
      zk.multi(List.of(Op.check(path, -1)));
      return RecordFormat.decode(zk.getData(path, false, stat));
    }
  }

  private static Map<String, byte[]> bytes(Map<String, ByteIterator> values) {
    Map<String, byte[]> fields = new HashMap<>();
    values.forEach((name, value) -> fields.put(name, value.toArray()));
    return fields;
  }

  private Status attempt(String table, String key, Step step) {
    if (table.contains("/") || key.contains("/")) {
      return Status.BAD_REQUEST;
    }
    try {
      step.run(Objects.requireNonNull(session, "init() comes first"), "/" + table + "/" + key);
      return Status.OK;
    } catch (KeeperException e) {
      return switch (e.code()) {
        case NONODE -> Status.NOT_FOUND;
        case NOAUTH -> Status.FORBIDDEN;
        case CONNECTIONLOSS, SESSIONEXPIRED -> Status.SERVICE_UNAVAILABLE;
        default -> new Status(e.code().name(), "ZooKeeper refused the operation.");
      };
    } catch (IllegalArgumentException e) {
      return Status.BAD_REQUEST;
    } catch (IOException e) {
      return Status.UNEXPECTED_STATE;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Status.ERROR;
    }
  }

  private interface Step {
    void run(ZooKeeper zk, String path) throws KeeperException, InterruptedException, IOException;
  }
}

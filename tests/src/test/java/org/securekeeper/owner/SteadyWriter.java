package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.cluster.Nodes;

/** Writes without end, in short sessions that each read the client's files anew. */
final class SteadyWriter implements AutoCloseable {
  private final Map<String, String> acknowledged = new ConcurrentHashMap<>();
  private final AtomicInteger sessions = new AtomicInteger();
  private final Thread thread;

  SteadyWriter(ClientAccess files, String servers, String parent) {
    thread = new Thread(() -> write(files, servers, parent));
    thread.start();
  }

  /** Returns once a session that began after this call has done its work. */
  void awaitFreshSession() {
    int before = sessions.get();
    Owner.await().until(() -> sessions.get() >= before + 2);
  }

  void assertNothingIsLost(ZooKeeper reader) throws Exception {
    Nodes.catchUp(reader);
    assertThat(acknowledged).isNotEmpty();
    for (Map.Entry<String, String> write : acknowledged.entrySet()) {
      assertThat(Nodes.read(reader, write.getKey())).isEqualTo(write.getValue());
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    Owner.await().until(() -> !thread.isAlive());
  }

  private void write(ClientAccess files, String servers, String parent) {
    for (int count = 0; !Thread.currentThread().isInterrupted(); ) {
      ZooKeeper client = null;
      try {
        client = new ZooKeeper(servers, 10_000, event -> {}, files.config());
        for (int i = 0; i < 20; i++) {
          String value = "value " + count++;
          acknowledged.put(
              Nodes.create(client, parent + "/n-", value, CreateMode.PERSISTENT_SEQUENTIAL), value);
          Thread.sleep(10);
        }
        sessions.incrementAndGet();
      } catch (KeeperException e) {
        // Its replica restarts, or its files are being replaced.
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        end(client);
      }
    }
  }

  /** The client swallows an interrupt that comes while it closes, so that is left to another. */
  private static void end(ZooKeeper client) {
    Thread closer =
        new Thread(
            () -> {
              try {
                client.close();
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
    if (client != null) {
      closer.start();
    }
  }
}

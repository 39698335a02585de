package org.securekeeper.promises;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.cluster.Nodes;

/** Sessions that write and read back without end, and note each call that fails. */
public final class UpgradeLoad implements AutoCloseable {
  private static final int SESSIONS = 4;

  private record Worker(ZooKeeper client, AtomicInteger rounds, Future<?> end) {}

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Worker> workers = new ArrayList<>();
  private final BlockingQueue<Code> failures = new LinkedBlockingQueue<>();

  public UpgradeLoad(ClientAccess access, String servers) throws Exception {
    for (int i = 0; i < SESSIONS; i++) {
      ZooKeeper client = access.connect(servers);
      String own = Nodes.create(client, "/load-", "", CreateMode.EPHEMERAL_SEQUENTIAL);
      AtomicInteger rounds = new AtomicInteger();
      workers.add(new Worker(client, rounds, threads.submit(() -> work(client, own, rounds))));
    }
  }

  /** Waits until each session has got on, and takes the failures since the last time. */
  public List<Code> failuresAfterMoreCalls() throws Exception {
    for (Worker worker : workers) {
      int goal = worker.rounds.get() + 50;
      TwoReleases.eventually().until(() -> worker.rounds.get() >= goal || worker.end.isDone());
      if (worker.end.isDone()) {
        worker.end.get();
      }
    }
    List<Code> taken = new ArrayList<>();
    failures.drainTo(taken);
    return taken;
  }

  @Override
  public void close() throws InterruptedException {
    threads.shutdownNow();
    for (Worker worker : workers) {
      worker.client.close();
    }
  }

  private Void work(ZooKeeper client, String own, AtomicInteger rounds)
      throws InterruptedException {
    while (true) {
      try {
        Nodes.write(client, own, "value " + rounds);
        assertThat(Nodes.read(client, own)).isEqualTo("value " + rounds);
        rounds.incrementAndGet();
      } catch (KeeperException e) {
        failures.add(e.code());
      }
      Thread.sleep(5);
    }
  }
}

package org.securekeeper.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.faults.History.Operation;
import org.securekeeper.faults.History.Result;

/**
 * Stock clients that read a register, write it at the version that they read, and create a
 * sequential child below it, over and over. Every value is a number that is used once.
 */
final class Workload implements AutoCloseable {
  /** All clients move on together after this many values, which keeps each history short. */
  private static final int VALUES_PER_REGISTER = 200;

  private static final int SESSION_MILLIS = 6_000;

  /** An acknowledged sequential create. */
  record Created(int register, long start, long end, String path, long value) {}

  /** What a read returned. */
  record Seen(int register, int version, long value) {}

  final Queue<Operation> writes = new ConcurrentLinkedQueue<>();
  final Queue<Created> creates = new ConcurrentLinkedQueue<>();
  final Queue<Seen> reads = new ConcurrentLinkedQueue<>();
  final int registers;

  private final Cluster cluster;
  private final AtomicLong values = new AtomicLong();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Client> clients = new ArrayList<>();
  private final List<Future<?>> running = new ArrayList<>();
  private volatile boolean stopping;

  Workload(Cluster cluster, int registers, long seed) throws Exception {
    this.cluster = cluster;
    this.registers = registers;
    try (ZooKeeper client = cluster.connect()) {
      for (int register = 0; register < registers; register++) {
        Nodes.create(client, path(register), "0");
      }
    }
    // One client stays on each replica, so that every fault hits one; two more fail over.
    for (Replica replica : cluster.replicas()) {
      clients.add(new Client(replica.address(), seed + clients.size()));
    }
    clients.add(new Client(cluster.connectString(), seed + clients.size()));
    clients.add(new Client(cluster.connectString(), seed + clients.size()));
    clients.forEach(client -> running.add(threads.submit(client::run)));
  }

  static String path(int register) {
    return "/register-" + register;
  }

  /** Waits until every client has completed another round. Fails if one has met a wrong answer. */
  void awaitProgress() throws Exception {
    List<Long> before = clients.stream().map(client -> client.rounds.get()).toList();
    for (int i = 0; i < clients.size(); i++) {
      int index = i;
      await("progress of client " + i)
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(20))
          .until(
              () ->
                  running.get(index).isDone()
                      || clients.get(index).rounds.get() > before.get(index));
      if (running.get(i).isDone()) {
        running.get(i).get();
      }
    }
  }

  @Override
  public void close() throws Exception {
    stopping = true;
    threads.shutdown();
    for (Future<?> client : running) {
      client.get(2, TimeUnit.MINUTES);
    }
  }

  private final class Client {
    private final String hosts;
    private final Random random;
    private final AtomicLong rounds = new AtomicLong();

    Client(String hosts, long seed) {
      this.hosts = hosts;
      this.random = new Random(seed);
    }

    Void run() throws Exception {
      while (!stopping) {
        try (ZooKeeper session =
            new ZooKeeper(hosts, SESSION_MILLIS, e -> {}, cluster.client().config())) {
          Map<Integer, Integer> versions = new HashMap<>();
          while (!stopping && session.getState().isAlive()) {
            round(session, versions);
            Thread.sleep(random.nextInt(80));
          }
        }
      }
      return null;
    }

    private void round(ZooKeeper session, Map<Integer, Integer> versions) throws Exception {
      int register = (int) (values.get() / VALUES_PER_REGISTER % registers);
      try {
        Seen seen = read(session, register);
        reads.add(seen);
        assertThat(seen.version())
            .as("a session never reads an older version")
            .isGreaterThanOrEqualTo(versions.getOrDefault(register, 0));
        versions.put(register, seen.version() + (write(session, seen) ? 1 : 0));
        create(session, register);
        rounds.incrementAndGet();
      } catch (KeeperException.ConnectionLossException
          | KeeperException.SessionExpiredException
          | KeeperException.SessionMovedException expectedDuringFaults) {
        // Any other error ends the client, and fails the run.
      }
    }

    private boolean write(ZooKeeper session, Seen seen) throws Exception {
      long value = values.incrementAndGet();
      long start = System.nanoTime();
      Result result = Result.UNKNOWN;
      try {
        session.setData(
            path(seen.register()), String.valueOf(value).getBytes(UTF_8), seen.version());
        result = Result.WRITTEN;
      } catch (KeeperException.BadVersionException lostTheRace) {
        result = Result.BAD_VERSION;
      } finally {
        long end = System.nanoTime();
        writes.add(
            new Operation(
                seen.register(), start, end, result, seen.version(), seen.value(), value));
      }
      return result == Result.WRITTEN;
    }

    /** Each create has a prefix of its own, or a repeated number would only give NodeExists. */
    private void create(ZooKeeper session, int register) throws Exception {
      long value = values.incrementAndGet();
      String prefix = path(register) + "/" + value + "-";
      long start = System.nanoTime();
      String path = Nodes.create(session, prefix, String.valueOf(value), PERSISTENT_SEQUENTIAL);
      creates.add(new Created(register, start, System.nanoTime(), path, value));
    }
  }

  static Seen read(ZooKeeper session, int register) throws Exception {
    Stat stat = new Stat();
    byte[] value = session.getData(path(register), false, stat);
    return new Seen(register, stat.getVersion(), Long.parseLong(new String(value, UTF_8)));
  }
}

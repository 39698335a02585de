package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.ClusterFolder.Shape;

/** Replicas on this machine, each a JVM of its own that ends no later than this one. */
public abstract sealed class Cluster implements AutoCloseable permits LocalCluster, StockCluster {
  static final String CLIENT_NAME = "dev";
  static final List<String> HOSTS = List.of("localhost", FreePorts.LOOPBACK);

  private final Path dir;
  private final ClusterFolder folder;
  private final ClientAccess client;
  private final List<Replica> replicas;
  private final ZooCfg zooCfg;

  /** Takes the folder. Changes nothing unless the folder and the ports can be used. */
  Cluster(ClusterOptions options, String kind, boolean plainPort, Class<?> server)
      throws IOException {
    options.validate();
    dir = options.dir;
    int first =
        options.firstPort == 0 ? FreePorts.consecutive(options.servers()) : options.firstPort;
    Shape shape = new Shape(kind, options.replicas, options.observers, first, options.backend);
    client = new ClientAccess(dir.resolve(ClusterFolder.CLIENT));
    Class<?> main = Objects.requireNonNullElse(options.mainClass, server);
    replicas =
        IntStream.rangeClosed(1, options.servers())
            .mapToObj(id -> new Replica(id, first + id - 1, plainPort, options, main, client))
            .toList();
    zooCfg = new ZooCfg(options, first, plainPort);
    folder = claim(dir, shape);
  }

  public Path dir() {
    return dir;
  }

  public List<Replica> replicas() {
    return replicas;
  }

  /** Counts from 1. */
  public Replica replica(int id) {
    return replicas.get(id - 1);
  }

  /** The replica that says that it leads or runs standalone, if one does. */
  public Optional<Replica> leader() {
    return replicas.stream()
        .filter(r -> r.mode().filter(m -> m.equals("leader") || m.equals("standalone")).isPresent())
        .findFirst();
  }

  public String connectString() {
    return replicas.stream().map(Replica::address).collect(Collectors.joining(","));
  }

  /** The client that the cluster made for itself. */
  public ClientAccess client() {
    return client;
  }

  /** Another client, with the subject {@code CN=name}. */
  public ClientAccess newClient(String name) throws IOException {
    Path out = Files.createTempDirectory(dir, "client-");
    issue(name, out);
    return new ClientAccess(out);
  }

  /** ZooKeeper's own client, with a session on any replica. The caller closes it. */
  public ZooKeeperAdmin connect() throws IOException, InterruptedException {
    return client.connect(connectString());
  }

  public ZooKeeperAdmin connect(Replica replica) throws IOException, InterruptedException {
    return client.connect(replica.address());
  }

  /** Starts the replicas that do not run, and waits until all of them serve. */
  public void startAll() throws IOException, InterruptedException {
    synchronized (this) {
      folder.requireHeld();
      for (Replica replica : replicas) {
        replica.start();
      }
    }
    Replica.awaitServing(replicas);
    synchronized (this) {
      folder.requireHeld();
      folder.announce(connectString());
    }
  }

  public synchronized void stopAll() throws IOException {
    if (folder.isHeld()) {
      folder.withdraw();
      replicas.forEach(Replica::stop);
    }
  }

  /** Stops everything and gives up the folder, whose files stay. */
  @Override
  public synchronized void close() throws IOException {
    try (folder) {
      stopAll();
      if (folder.isHeld()) {
        replicas.forEach(Replica::killGuest);
      }
      stopServices();
    }
  }

  /** Writes a client's files. */
  abstract void issue(String name, Path out) throws IOException;

  /** Stops what runs beside the replicas. */
  void stopServices() {}

  void configure(Replica replica, Map<String, String> extra) throws IOException {
    zooCfg.write(replica, extra);
  }

  /** A step of setting a cluster up. */
  interface Step {
    void run() throws IOException, InterruptedException;
  }

  /** Leaves no process and no lock behind if the step fails. */
  void orClose(Step step) throws IOException, InterruptedException {
    try {
      step.run();
    } catch (Throwable failure) {
      close();
      throw failure;
    }
  }

  private static ClusterFolder claim(Path dir, Shape wanted) throws IOException {
    if (ClusterFolder.read(dir).isEmpty()) {
      requireFreePorts(wanted); // Before the folder is made.
    }
    ClusterFolder folder = ClusterFolder.lock(dir);
    try {
      // Read again: another process may have filled the folder before we held it.
      ClusterFolder.read(dir).ifPresent(found -> requireSameShape(dir, found, wanted));
      requireFreePorts(wanted);
      folder.withdraw();
      folder.remember(wanted);
      return folder;
    } catch (IOException | RuntimeException e) {
      folder.close();
      throw e;
    }
  }

  /** New replicas start empty, and enough of them could outvote those that hold the data. */
  private static void requireSameShape(Path dir, Shape found, Shape wanted) {
    if (!found.kind().equals(wanted.kind())) {
      throw new CommandException(
          dir + " holds a cluster of another kind (" + found.kind() + "). Choose another folder.");
    }
    if (found.backend().isolates() != wanted.backend().isolates()) {
      throw new CommandException(
          "%s was made with --backend %s, and its keys cannot move between hardware and a backend without isolation. Choose another folder with --dir."
              .formatted(dir, found.backend()));
    }
    if (found.replicas() != wanted.replicas() || found.observers() != wanted.observers()) {
      throw new CommandException(
          "%s was made with --replicas %s, and a cluster keeps its size. Use that, or choose another folder with --dir."
              .formatted(dir, found.replicas()));
    }
  }

  private static void requireFreePorts(Shape shape) {
    for (int i = 0; i < shape.replicas() + shape.observers(); i++) {
      int port = shape.firstPort() + i;
      try {
        FreePorts.bindOnce(port);
      } catch (IOException e) {
        throw new CommandException(
            "Cannot listen on port %s (%s). Choose another with --port."
                .formatted(port, e.getMessage()),
            e);
      }
    }
  }
}

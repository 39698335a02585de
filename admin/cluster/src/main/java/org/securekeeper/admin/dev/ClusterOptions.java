package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.enclave.Backend;

/** What a {@link LocalCluster} or a {@link StockCluster} is made of. Setters return this object. */
public final class ClusterOptions {
  private static final int MAX_SERVERS = 15;

  final Path dir;
  int replicas = 1;
  int observers;
  int firstPort;
  Backend backend = Backend.SOFTWARE;
  @Nullable Boolean ledger;
  @Nullable AfterCrash afterCrash;
  @Nullable Class<?> mainClass;
  @Nullable String collateral;
  final List<String> jvmFlags = new ArrayList<>();
  final List<BiConsumer<Integer, Map<String, String>>> configEdits = new ArrayList<>();

  private ClusterOptions(Path dir) {
    this.dir = dir.toAbsolutePath().normalize();
  }

  /** One replica on a free port, in a folder that is new, empty, or left by the same cluster. */
  public static ClusterOptions in(Path dir) {
    return new ClusterOptions(dir);
  }

  /** The size, port and backend of the folder's last run. A new folder gets {@code firstPort}. */
  public static ClusterOptions resuming(Path dir, int firstPort) throws IOException {
    ClusterOptions options = in(dir).firstPort(firstPort);
    ClusterFolder.read(options.dir)
        .ifPresent(
            last ->
                options
                    .firstPort(last.firstPort())
                    .replicas(last.replicas())
                    .observers(last.observers())
                    .backend(last.backend()));
    return options;
  }

  /** The number of voting replicas. A single one without observers runs standalone. */
  public ClusterOptions replicas(int count) {
    replicas = count;
    return this;
  }

  /** The number of observers, which are numbered after the voters. */
  public ClusterOptions observers(int count) {
    observers = count;
    return this;
  }

  /** Replica i listens on {@code port + i - 1}. With 0, free ports are chosen. */
  public ClusterOptions firstPort(int port) {
    firstPort = port;
    return this;
  }

  /** Has no effect on a stock cluster. */
  public ClusterOptions backend(Backend backend) {
    this.backend = backend;
    return this;
  }

  /**
   * For the sgx backend: the folder or service with Intel's collateral. By default it is the one
   * that the cluster's owner has set, or else the quote provider's caching service.
   */
  public ClusterOptions collateral(String location) {
    collateral = location;
    return this;
  }

  /**
   * Without this, a folder keeps its last choice, and otherwise has the ledger. Not for a stock
   * cluster.
   */
  public ClusterOptions ledger(boolean on) {
    ledger = on;
    return this;
  }

  /** Without this, a folder keeps its last choice, and a new one has a witness. */
  public ClusterOptions afterCrash(AfterCrash choice) {
    afterCrash = choice;
    return this;
  }

  /** Adds or replaces a line in every replica's {@code zoo.cfg}. */
  public ClusterOptions set(String key, String value) {
    return editConfig((id, config) -> config.put(key, value));
  }

  /** Lets {@code edit} change each replica's finished configuration; it gets the replica's id. */
  public ClusterOptions editConfig(BiConsumer<Integer, Map<String, String>> edit) {
    configEdits.add(edit);
    return this;
  }

  public ClusterOptions jvmFlags(String... flags) {
    jvmFlags.addAll(List.of(flags));
    return this;
  }

  /** Trades peak speed for a start that takes less CPU time and disk. Not for benchmarks. */
  public ClusterOptions quickStart() {
    return jvmFlags("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms64m")
        .set("preAllocSize", "1024");
  }

  /** Runs this class, which must be on the class path, in place of the server's main class. */
  public ClusterOptions mainClass(Class<?> mainClass) {
    this.mainClass = mainClass;
    return this;
  }

  int servers() {
    return replicas + observers;
  }

  void validate() {
    if (replicas < 1 || observers < 0 || (long) replicas + observers > MAX_SERVERS) {
      throw new CommandException("A local cluster has from 1 to " + MAX_SERVERS + " replicas.");
    }
    int highest = 65_536 - servers();
    if (firstPort < 0 || firstPort > highest) {
      throw new CommandException(
          "The first port must be from 1 to " + highest + ", or 0 for any free one.");
    }
  }
}

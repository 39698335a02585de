package org.securekeeper.bench;

import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.admin.dev.StockCluster.Transport;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.enclave.Backend;
import org.securekeeper.ycsb.ZooKeeperBinding;

/** One system's running servers, with the nodes and clients that its rows share. */
final class Deployment implements AutoCloseable {
  private static final int NODES_PER_DIRECTORY = 1000;
  private static final int LEDGER_NODES = 50_000_000;

  private final Contender system;
  private final Cluster cluster;
  private final @Nullable ProxyProcess proxy;
  private final Generator generator;
  private final Map<Integer, Tree> treesByPayload = new HashMap<>();
  private @Nullable YcsbThreads ycsb;

  private Deployment(Contender system, Cluster cluster, EventLoop thread) throws IOException {
    this.system = system;
    this.cluster = cluster;
    this.proxy = system == Contender.PROXY ? new ProxyProcess(cluster) : null;
    if (proxy != null) {
      this.generator = new Generator(system.toString(), thread, List.of(proxy.address()), null);
      return;
    }
    this.generator =
        new Generator(
            system.toString(),
            thread,
            cluster.replicas().stream()
                .map(r -> new InetSocketAddress(InetAddress.getLoopbackAddress(), r.port()))
                .toList(),
            system == Contender.STOCK_PLAIN ? null : CommonTls.client(cluster.client().dir()));
  }

  /** Starts the JVMs without waiting for them, so that several systems can start at once. */
  static Deployment launch(
      Contender system, int replicas, Method method, Path parent, EventLoop thread)
      throws IOException, InterruptedException {
    ClusterOptions options =
        ClusterOptions.in(parent.resolve(system + "-" + replicas))
            .replicas(replicas)
            .afterCrash(system == Contender.WITNESS ? AfterCrash.WITNESS : AfterCrash.ASK)
            .jvmFlags(method.jvmFlags().toArray(String[]::new))
            .set("maxSessionTimeout", String.valueOf(WireSession.TIMEOUT_MILLIS))
            // A snapshot is written in the background, where it would fall into a rival's round.
            .set("snapCount", String.valueOf(Integer.MAX_VALUE))
            .set("snapSizeLimitInKb", String.valueOf(Integer.MAX_VALUE))
            // A long collection in a large heap must not start an election.
            .set("syncLimit", "30");
    Cluster cluster = open(system, options);
    try {
      for (Replica replica : cluster.replicas()) {
        replica.start();
      }
      return new Deployment(system, cluster, thread);
    } catch (IOException | RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  private static Cluster open(Contender system, ClusterOptions options)
      throws IOException, InterruptedException {
    return switch (system) {
      case STOCK_PLAIN -> StockCluster.open(options, Transport.PLAIN);
      case STOCK_JDK -> StockCluster.open(withTls(options), Transport.TLS_JDK);
      case STOCK_OPENSSL, CONTROL -> StockCluster.open(withTls(options), Transport.TLS_OPENSSL);
      case STOCK_TUNED -> StockCluster.open(tuned(withTls(options)), Transport.TLS_OPENSSL);
      case SOFTWARE, PROXY -> ours(options);
      case MODELLED, WITNESS -> ours(modelled(options, Contender.MODELLED_ECALL_CYCLES));
      case SGX_SIM -> ours(options.backend(Backend.SGX_SIM));
      case NITRO_SIM ->
          ours(
              modelled(
                  options.backend(Backend.NITRO_SIM),
                  Machine.cyclesIn(Contender.MODELLED_VSOCK_MICROS)));
      case AUDITED -> under(options, new Policy(false, List.of(), Map.of(), List.of("/")));
      case COVER_4 -> covered(options, 4);
      case COVER_16 -> covered(options, 16);
      case COVER_64 -> covered(options, 64);
    };
  }

  private static Cluster covered(ClusterOptions options, int size)
      throws IOException, InterruptedException {
    Map<String, Integer> padding = Map.of("/", Row.USUAL_PAYLOAD);
    return under(options, new Policy(false, List.of(), padding, List.of(), Map.of("/", size)));
  }

  private static Cluster under(ClusterOptions options, Policy policy)
      throws IOException, InterruptedException {
    LocalCluster cluster = ours(options);
    OwnerFolder.open(cluster.ownerDir()).update("policy", state -> state.setPolicy(policy));
    return cluster;
  }

  private static ClusterOptions modelled(ClusterOptions options, long cycles) {
    return options.set("securekeeper.modelledEcallCycles", String.valueOf(cycles));
  }

  private static ClusterOptions tuned(ClusterOptions options) {
    return options
        .set("commitProcessor.numWorkerThreads", "0")
        .set("digest.enabled", "false")
        .set("forward_learner_requests_to_commit_processor_disabled", "true");
  }

  /** A row of creates would reach the usual limit of nodes. */
  private static LocalCluster ours(ClusterOptions options)
      throws IOException, InterruptedException {
    return LocalCluster.open(
        options.set("securekeeper.ledgerMaxNodes", String.valueOf(LEDGER_NODES)));
  }

  private static ClusterOptions withTls(ClusterOptions options) {
    CommonTls.SERVER.forEach(options::set);
    return options;
  }

  Contender system() {
    return system;
  }

  Cluster cluster() {
    return cluster;
  }

  /** The CPU time of all replicas and their guests so far, and of the proxy if there is one. */
  Duration cpuTime() {
    Duration total = proxy == null ? Duration.ZERO : proxy.cpuTime();
    for (Replica replica : cluster.replicas()) {
      total =
          total.plus(
              ProcessHandle.of(replica.pid())
                  .flatMap(process -> process.info().totalCpuDuration())
                  .orElseThrow(() -> new CommandException(system + " lost its " + replica + ".")));
      for (ProcessHandle guest :
          ProcessHandle.of(replica.pid()).stream().flatMap(ProcessHandle::children).toList()) {
        total = total.plus(guest.info().totalCpuDuration().orElse(Duration.ZERO));
      }
    }
    return total;
  }

  /**
   * Creates the row's nodes and connects its clients.
   *
   * @param pace operations a second; only a latency row has one
   */
  Load load(Row row, double pace) {
    if (!Workload.YCSB.contains(row.workload())) {
      closeYcsb();
    }
    return switch (row.workload()) {
      case MIX -> new WireLoads.GetAndSet(generator, row, tree(row), WireLoads.MIX_GET_PERCENT);
      case GET -> new WireLoads.GetAndSet(generator, row, tree(row), 100);
      case SET -> new WireLoads.GetAndSet(generator, row, tree(row), 0);
      case LIST -> WireLoads.list(generator, row);
      case CREATE -> WireLoads.create(generator, row);
      case SEQUENTIAL -> WireLoads.sequential(generator, row);
      case DELETE -> WireLoads.delete(generator, row);
      case YCSB_A, YCSB_B, YCSB_C, YCSB_D, YCSB_F ->
          new YcsbLoad(ycsb(row.clients().count()), row, generator.unusedName());
      case LATENCY -> new WireLoads.PacedMix(generator, row, tree(row), pace);
      case SESSIONS -> new SessionChurn(generator, row.clients().count());
    };
  }

  /** The tree for the row's payload, with at least the row's nodes. */
  Tree tree(Row row) {
    Tree tree =
        treesByPayload.computeIfAbsent(
            row.payload(), payload -> new Tree(generator, NODES_PER_DIRECTORY, payload));
    tree.growTo(row.nodes());
    return tree;
  }

  private YcsbThreads ycsb(int count) {
    if (ycsb == null || ycsb.count() != count) {
      closeYcsb();
      Properties connection = new Properties();
      if (proxy != null) {
        connection.setProperty(
            ZooKeeperBinding.CONNECT_STRING, NetUtil.toSocketAddressString(proxy.address()));
      } else {
        connection.setProperty(ZooKeeperBinding.CONNECT_STRING, cluster.connectString());
        connection.setProperty(
            ZooKeeperBinding.CLIENT_CONFIG,
            cluster.client().dir().resolve("zk-client.cfg").toString());
        connection.putAll(CommonTls.JAVA_CLIENT);
      }
      ycsb = new YcsbThreads(count, connection);
    }
    return ycsb;
  }

  private void closeYcsb() {
    if (ycsb != null) {
      ycsb.close();
      ycsb = null;
    }
  }

  /** Stops the servers and deletes their data, which runs to gigabytes. Their logs stay. */
  @Override
  public void close() throws IOException {
    try (cluster;
        proxy) {
      closeYcsb();
    }
    for (Replica replica : cluster.replicas()) {
      PathUtils.deleteDirectory(replica.dataDir());
    }
  }
}

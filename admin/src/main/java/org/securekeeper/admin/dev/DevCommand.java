package org.securekeeper.admin.dev;

import static org.securekeeper.admin.dev.DirOption.quoted;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.ClusterFolder.Shape;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "dev",
    sortOptions = false,
    description = {
      "Run a local cluster until Ctrl-C.",
      "A folder that was used before resumes with its data, and with its last port, size and"
          + " backend as the defaults."
    })
final class DevCommand implements Callable<Integer> {
  private static final int DEFAULT_PORT = 2181;

  @Spec private CommandSpec spec;
  @Mixin private DirOption dir;

  @Option(
      names = "--port",
      paramLabel = "P",
      description = "Replica i listens on loopback at P+i-1 (default: 2181; 0 picks free ports).")
  private @Nullable Integer port;

  @Option(names = "--replicas", paramLabel = "N", description = "How many replicas (default: 1).")
  private @Nullable Integer replicas;

  @Mixin private BackendOption backend;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A line for every replica's zoo.cfg, for this run. May be repeated.")
  private Map<String, String> settings = new LinkedHashMap<>();

  @Override
  public Integer call() throws Exception {
    ClusterOptions options = options();
    StopSignal.interrupts(
        () -> {
          try (LocalCluster cluster = LocalCluster.open(options)) {
            PrintWriter err = spec.commandLine().getErr();
            err.println("Starting " + count(cluster) + " in " + cluster.dir());
            err.flush();
            cluster.startAll();
            printHowToConnect(cluster, options.backend);
            watch(cluster, err);
          }
        });
    return 0;
  }

  private ClusterOptions options() throws IOException {
    Optional<Shape> last = ClusterFolder.read(dir.path());
    ClusterOptions options =
        ClusterOptions.in(dir.path())
            .firstPort(port != null ? port : last.map(Shape::firstPort).orElse(DEFAULT_PORT))
            .replicas(replicas != null ? replicas : last.map(Shape::replicas).orElse(1))
            .observers(last.map(Shape::observers).orElse(0))
            .backend(backend.chosen().or(() -> last.map(Shape::backend)).orElse(Backend.SOFTWARE));
    settings.forEach(options::set);
    return options;
  }

  private void printHowToConnect(LocalCluster cluster, Backend backend) {
    Path client = cluster.client().dir();
    PrintWriter out = spec.commandLine().getOut();
    out.print(
        """
        SecureKeeper is ready, with %s.

          Connect string  %s
          Shell           securekeeper shell --dir %s
          Java client     new ZKClientConfig, or zkCli.sh -client-configuration, with
                          %s
          Other clients   TLS with ca.pem, cert.pem and key.pem from
                          %s
          Owner commands  --owner %s

        %s

        Press Ctrl-C to stop. The data stays.
        """
            .formatted(
                count(cluster),
                cluster.connectString(),
                quoted(cluster.dir()),
                client.resolve(ClientAccess.CONFIG),
                client,
                quoted(cluster.ownerDir()),
                BackendOption.describe(backend)));
    out.flush();
  }

  /** A replica that ends stays down: people kill one to see what their clients do. */
  private static void watch(LocalCluster cluster, PrintWriter err) throws InterruptedException {
    List<Replica> running = new ArrayList<>(cluster.replicas());
    while (!running.isEmpty()) {
      List<Replica> ended = running.stream().filter(replica -> !replica.isAlive()).toList();
      // Ctrl-C reaches the replicas too; sleeping before the report lets it reach us.
      Thread.sleep(250);
      for (Replica replica : ended) {
        running.remove(replica);
        replica.stop();
        err.printf(
            "Replica %d has ended (see %s). To bring it back: securekeeper server %s%n",
            replica.id(), replica.log(), quoted(replica.config()));
        err.flush();
      }
    }
    throw new CommandException("No replica is left. Run the same command to resume.");
  }

  private static String count(Cluster cluster) {
    int count = cluster.replicas().size();
    return count + (count == 1 ? " replica" : " replicas");
  }
}

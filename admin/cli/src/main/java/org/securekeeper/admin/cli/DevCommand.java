package org.securekeeper.admin.cli;

import static org.securekeeper.admin.cli.DirOption.quoted;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.StopSignal;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "dev",
    sortOptions = false,
    description = {
      "Run a local cluster until Ctrl-C.",
      "A folder that was used before resumes with its data, and with its last port, size and"
          + " backend as the defaults."
    })
final class DevCommand extends Action {
  private static final int DEFAULT_PORT = 2181;

  @Mixin private DirOption dir;

  @Option(
      names = "--port",
      paramLabel = "P",
      description = "Replica i listens on loopback at P+i-1 (default: 2181; 0 picks free ports).")
  private @Nullable Integer port;

  @Option(names = "--replicas", paramLabel = "N", description = "How many replicas (default: 1).")
  private @Nullable Integer replicas;

  @Mixin private BackendOption backend;

  @Mixin private LedgerOptions ledger;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A line for every replica's zoo.cfg, for this run. May be repeated.")
  private Map<String, String> settings = new LinkedHashMap<>();

  @Override
  void run() throws Exception {
    ClusterOptions options = options();
    StopSignal.interrupts(
        () -> {
          try (LocalCluster cluster = LocalCluster.open(options)) {
            note("Starting " + count(cluster) + " in " + cluster.dir());
            LedgerStatus last = ClusterStatus.of(OwnerFolder.open(cluster.ownerDir())).ledger();
            if (last.generation() != null && last.afterCrash().equals(AfterCrash.ASK.toString())) {
              note(
                  "If the last run was killed, the ledger waits for: securekeeper ledger recover --owner "
                      + quoted(cluster.ownerDir()));
            }
            cluster.startAll();
            printHowToConnect(cluster);
            watch(cluster);
          }
        });
  }

  private ClusterOptions options() throws IOException {
    ClusterOptions options = ClusterOptions.resuming(dir.path(), DEFAULT_PORT);
    Optional.ofNullable(port).ifPresent(options::firstPort);
    Optional.ofNullable(replicas).ifPresent(options::replicas);
    backend.chosen().ifPresent(options::backend);
    settings.forEach(options::set);
    ledger.afterCrash().ifPresent(options::afterCrash);
    ledger.on().ifPresent(options::ledger);
    return options;
  }

  private void printHowToConnect(LocalCluster cluster) {
    Path client = cluster.client().dir();
    out()
        .println(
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

        Press Ctrl-C to stop. The data stays."""
                .formatted(
                    count(cluster),
                    cluster.connectString(),
                    quoted(cluster.dir()),
                    cluster.client().configFile(),
                    client,
                    quoted(cluster.ownerDir()),
                    BackendOption.describe(cluster.backend())));
    out().flush();
  }

  /** A replica that ends stays down: people kill one to see what their clients do. */
  private void watch(LocalCluster cluster) throws InterruptedException {
    List<Replica> running = new ArrayList<>(cluster.replicas());
    while (!running.isEmpty()) {
      List<Replica> ended = running.stream().filter(replica -> !replica.isAlive()).toList();
      // Ctrl-C reaches the replicas too; sleeping before the report lets it reach us.
      Thread.sleep(250);
      for (Replica replica : ended) {
        running.remove(replica);
        replica.stop();
        note(
            "Replica %d has ended (see %s). To bring it back: securekeeper server %s"
                .formatted(replica.id(), replica.log(), quoted(replica.config())));
      }
    }
    throw new CommandException("No replica is left. Run the same command to resume.");
  }

  private static String count(Cluster cluster) {
    int count = cluster.replicas().size();
    return count + (count == 1 ? " replica" : " replicas");
  }
}

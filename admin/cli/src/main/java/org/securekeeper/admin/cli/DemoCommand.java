package org.securekeeper.admin.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.persistence.FileTxnLog;
import org.apache.zookeeper.server.persistence.TxnLog.TxnIterator;
import org.apache.zookeeper.txn.CreateTxn;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.dev.RollbackHost;
import org.securekeeper.admin.dev.StopSignal;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "demo",
    description = "Show what the host stores, and what comes of its lie, on a temporary cluster.")
final class DemoCommand extends Action {
  private static final int SHOWN_BYTES = 24;

  private record Sample(String path, String value, CreateMode mode) {
    String name() {
      return path.substring(path.lastIndexOf('/') + 1);
    }
  }

  private static final Sample PASSWORD =
      new Sample("/payments/db-password", "plum-ferry-lantern-42", CreateMode.PERSISTENT);
  private static final List<Sample> SAMPLES =
      List.of(
          new Sample("/payments", "owned by the billing team", CreateMode.PERSISTENT),
          PASSWORD,
          new Sample(
              "/payments/invoice-", "EUR 1,250 for hosting", CreateMode.PERSISTENT_SEQUENTIAL));

  /** A node as a client read it. */
  private record Seen(String path, String value, long zxid) {}

  @Mixin private BackendOption backend;

  @Override
  void run() throws Exception {
    Backend chosen = backend.chosen().orElse(Backend.SOFTWARE);
    StopSignal.interrupts(
        () -> {
          Path dir = Files.createTempDirectory("securekeeper-demo-");
          try (Closeable cleanUp = () -> PathUtils.deleteDirectory(dir)) {
            show(ClusterOptions.in(dir).replicas(3).backend(chosen).quickStart());
          }
          say("");
          BackendOption.describe(chosen).lines().forEach(this::say);
          say("");
          say("The demo's cluster is gone. For one that stays: securekeeper dev");
        });
  }

  private void show(ClusterOptions options)
      throws IOException, InterruptedException, KeeperException {
    try (LocalCluster cluster =
        LocalCluster.open(options.mainClass(RollbackHost.class).ledger(false))) {
      say("Starting three replicas in " + cluster.dir());
      cluster.startAll();
      say("Writing to replica 1 and reading from replica 3, with ZooKeeper's stock client");
      List<Seen> nodes = writeAndRead(cluster);
      say("Letting the host of replica 3 lie, before and after the owner turns the ledger on");
      DemoRollback rollback = DemoRollback.run(cluster, PASSWORD.path(), PASSWORD.value());
      cluster.stopAll();
      say("Reading what the host stored, from the replicas' transaction logs");
      for (Seen node : nodes) {
        CreateTxn stored = storedCreate(cluster, node.zxid());
        byte[] data = stored.getData();
        say("");
        say("  client sees  " + node.path());
        say("  host stores  " + stored.getPath());
        say("  client sees    \"" + node.value() + "\"");
        String start = HexFormat.of().formatHex(data, 0, Math.min(SHOWN_BYTES, data.length));
        say("  host stores    " + start + "... (" + data.length + " bytes)");
      }
      say("");
      say(
          "None of these names or values is in any of the replicas' "
              + search(cluster)
              + " files.");
      say("");
      say("A client changed the password, and the host put the old one back.");
      say("");
      say("  ledger off   the client " + rollback.withoutLedger());
      say("  ledger on    the client " + rollback.withLedger());
    }
  }

  private static List<Seen> writeAndRead(Cluster cluster)
      throws IOException, InterruptedException, KeeperException {
    List<Seen> nodes = new ArrayList<>();
    try (ZooKeeper writer = cluster.connect(cluster.replica(1));
        ZooKeeper reader = cluster.connect(cluster.replica(3))) {
      for (Sample sample : SAMPLES) {
        byte[] value = sample.value().getBytes(UTF_8);
        String path =
            writer.create(sample.path(), value, ZooDefs.Ids.OPEN_ACL_UNSAFE, sample.mode());
        // A write that changes nothing. On a leader, sync would not wait for the create.
        reader.multi(List.of(Op.check(path, -1)));
        Stat stat = new Stat();
        byte[] read = reader.getData(path, false, stat);
        nodes.add(new Seen(path, new String(read, UTF_8), stat.getCzxid()));
      }
    }
    return nodes;
  }

  /** Only a majority is sure to have logged it. */
  private static CreateTxn storedCreate(Cluster cluster, long zxid) throws IOException {
    for (Replica replica : cluster.replicas()) {
      try (FileTxnLog log = new FileTxnLog(replica.dataDir().resolve("version-2").toFile());
          TxnIterator entry = log.read(zxid)) {
        if (entry.getTxn() instanceof CreateTxn create && entry.getHeader().getZxid() == zxid) {
          return create;
        }
      }
    }
    throw new CommandException("No replica's log has transaction 0x" + Long.toHexString(zxid));
  }

  /** Returns how many files it searched, or fails. */
  private static int search(Cluster cluster) throws IOException {
    List<Path> files = new ArrayList<>();
    for (Replica replica : cluster.replicas()) {
      try (Stream<Path> tree = Files.walk(replica.dir())) {
        tree.filter(Files::isRegularFile).forEach(files::add);
      }
    }
    for (Path file : files) {
      // A log line may name the user's own folders, whatever they are called.
      String bytes = withoutOwnPaths(Files.readString(file, ISO_8859_1));
      for (Sample sample : SAMPLES) {
        if (bytes.contains(sample.name()) || bytes.contains(sample.value())) {
          throw new CommandException("Plaintext is in " + file + ". Please report this bug.");
        }
      }
    }
    return files.size();
  }

  private static String withoutOwnPaths(String text) {
    return text.replaceAll("Server environment:.*", "")
        .replace(System.getProperty("java.io.tmpdir"), "");
  }
}

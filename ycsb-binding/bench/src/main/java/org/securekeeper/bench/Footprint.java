package org.securekeeper.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.base.Table;

/** What one more node costs a replica: in its snapshot, and in its live heap. */
final class Footprint {
  private static final Pattern TOTAL = Pattern.compile("^Total +\\d+ +(\\d+)", Pattern.MULTILINE);

  private Footprint() {}

  record Sizes(long disk, long heap) {}

  static Table measure(Plan plan, Method method, Path servers, Progress progress)
      throws IOException, InterruptedException {
    Table table = Table.markdown(1, "System", "Payload", "Nodes", "Disk B/node", "Heap B/node");
    for (Row row : plan.rows()) {
      try (Stage stage = new Stage(method, progress)) {
        Path folder = Files.createTempDirectory(servers, "footprint-");
        for (Deployment deployment : stage.start(plan.systems(List.of(row)), 1, folder)) {
          progress.say("Weighing " + deployment.system());
          Replica replica = deployment.cluster().replica(1);
          Sizes before = weigh(replica);
          deployment.tree(row);
          replica.restart();
          replica.restart(); // The first start keeps the end of the log that it replayed.
          Sizes after = weigh(replica);
          table.add(
              deployment.system().toString(),
              String.valueOf(row.payload()),
              String.valueOf(row.nodes()),
              String.valueOf((after.disk - before.disk) / row.nodes()),
              String.valueOf((after.heap - before.heap) / row.nodes()));
        }
      }
    }
    return table;
  }

  /** A server that has just started has a fresh snapshot, and no request or cache in its heap. */
  private static Sizes weigh(Replica replica) throws IOException {
    FileTxnSnapLog files =
        new FileTxnSnapLog(replica.dataDir().toFile(), replica.dataDir().toFile());
    try {
      return new Sizes(files.findMostRecentSnapshot().length(), liveHeap(replica));
    } finally {
      files.close();
    }
  }

  private static long liveHeap(Replica replica) throws IOException {
    Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    if (!Files.isExecutable(jcmd)) {
      throw new CommandException("--footprint needs " + jcmd + ". Run it with a full JDK.");
    }
    Process histogram =
        new ProcessBuilder(jcmd.toString(), String.valueOf(replica.pid()), "GC.class_histogram")
            .redirectErrorStream(true)
            .start();
    String answer = new String(histogram.getInputStream().readAllBytes(), UTF_8);
    Matcher total = TOTAL.matcher(answer);
    if (!total.find()) {
      throw new CommandException("jcmd could not weigh the heap: " + answer.strip());
    }
    return Long.parseLong(total.group(1));
  }
}

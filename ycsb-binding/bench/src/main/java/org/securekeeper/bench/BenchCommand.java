package org.securekeeper.bench;

import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.StopSignal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "bench",
    sortOptions = false,
    description = {
      "Measure SecureKeeper beside stock ZooKeeper on this machine.",
      "With no options, measures three replicas and one, in under ten minutes. With any"
          + " of --workloads, --clients, --payloads, --nodes and --replicas, runs every combination"
          + " of their comma-separated values."
    })
final class BenchCommand implements Callable<Integer> {
  private static final int MAX_ROUNDS = 100;
  private static final int MAX_SECONDS = 120;

  @Spec private CommandSpec spec;

  @Option(names = "--quick", description = "A rough look at the mix, in about a minute.")
  private boolean quick;

  @Option(names = "--footprint", description = "Measure the bytes that a node costs, not speed.")
  private boolean footprint;

  @Mixin private PlanOptions choice;

  @Option(names = "--rounds", paramLabel = "N", description = "Default: 12.")
  private @Nullable Integer rounds;

  @Option(names = "--round-seconds", paramLabel = "S", description = "Default: 0.3.")
  private @Nullable Double roundSeconds;

  @Option(
      names = "--warm-up-seconds",
      paramLabel = "S",
      description = "Load for each replica before the first row. Default: 12.")
  private @Nullable Double warmUpSeconds;

  @Option(
      names = "--jvm-flag",
      paramLabel = "FLAG",
      description =
          "A flag for every server, in place of the usual heap and collector. Repeatable.")
  private List<String> jvmFlags = List.of();

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where the servers' temporary folder goes, and so which disk they use.")
  private Path dir = Path.of(System.getProperty("java.io.tmpdir"));

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Gets the table, the JSON and the chart. Default: bench-results/<time>.")
  private @Nullable Path out;

  @Override
  public Integer call() throws Exception {
    Progress progress = new Progress(spec.commandLine().getErr(), Ansi.AUTO.enabled());
    Method method = method();
    if (footprint && out != null) {
      throw new CommandException("--footprint only prints its table. Leave out --out.");
    }
    Plan plan = footprint ? choice.footprintPlan() : choice.plan(quick);
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED); // It costs shared CPU.
    if (footprint) {
      inTemporaryFolder(progress, at -> print(Footprint.measure(plan, method, at, progress)));
    } else {
      Path results = resultsFolder();
      inTemporaryFolder(
          progress, at -> finish(new Benchmark(plan, method, progress).run(at, results), results));
    }
    return 0;
  }

  private Method method() {
    int count = Objects.requireNonNullElse(rounds, quick ? 3 : 12);
    if (count < 1 || count > MAX_ROUNDS) {
      throw new CommandException("--rounds takes a number from 1 to " + MAX_ROUNDS + ".");
    }
    return new Method(
        count,
        seconds("--round-seconds", roundSeconds, 0.1, quick ? 0.5 : 0.3),
        seconds("--warm-up-seconds", warmUpSeconds, 0, quick ? 6 : 12),
        jvmFlags.isEmpty() ? Method.USUAL_FLAGS : jvmFlags);
  }

  private static Duration seconds(
      String option, @Nullable Double given, double least, double usual) {
    double value = Objects.requireNonNullElse(given, usual);
    if (Double.isNaN(value) || value < least || value > MAX_SECONDS) {
      throw new CommandException(
          option + " takes a number from " + least + " to " + MAX_SECONDS + ".");
    }
    return Duration.ofMillis(Math.round(value * 1000));
  }

  private Path resultsFolder() throws IOException {
    String now =
        LocalDateTime.now(ZoneId.systemDefault())
            .format(DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss"));
    Path folder = Objects.requireNonNullElse(out, Path.of("bench-results", now));
    if (Stream.of(Report.JSON, Report.TABLE, Report.CHART)
        .anyMatch(file -> Files.exists(folder.resolve(file)))) {
      throw new CommandException(folder + " holds results already. Choose another with --out.");
    }
    return Files.createDirectories(folder);
  }

  private void finish(Report report, Path results) {
    print(TableReport.of(report) + "\nThe table, the JSON and the chart are in " + results + "\n");
    if (report.results().stream().anyMatch(result -> result.errors() > 0)) {
      throw new CommandException(
          "Operations failed or read wrong data, so the run stopped. See the Errors column.");
    }
  }

  private void print(Object text) {
    PrintWriter writer = spec.commandLine().getOut();
    writer.print(text);
    writer.flush();
  }

  private void inTemporaryFolder(Progress progress, Job job) throws Exception {
    StopSignal.interrupts(
        () -> {
          Path folder =
              Files.createTempDirectory(Files.createDirectories(dir), "securekeeper-bench-");
          boolean keep = false;
          try {
            job.runIn(folder);
          } catch (CommandException e) {
            if (e.getCause() instanceof InterruptedException interrupted) {
              throw interrupted;
            }
            keep = true;
            progress.say("The servers' logs stay in " + folder);
            throw e;
          } finally {
            if (!keep) {
              PathUtils.deleteDirectory(folder);
            }
          }
        });
  }

  private interface Job {
    void runIn(Path folder) throws IOException, InterruptedException;
  }
}

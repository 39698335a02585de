package org.securekeeper.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Works through a plan, and saves the results after each row. */
final class Benchmark {
  private final Plan plan;
  private final Method method;
  private final Progress progress;
  private final List<Comparison> results = new ArrayList<>();

  Benchmark(Plan plan, Method method, Progress progress) {
    this.plan = plan;
    this.method = method;
    this.progress = progress;
  }

  /** Stops after a row with errors: later rows would measure a system that is known to be wrong. */
  Report run(Path servers, Path out) throws IOException, InterruptedException {
    Report report = new Report(Machine.holding(servers), method, results);
    for (List<Row> rows : plan.stages()) {
      int replicas = rows.get(0).replicas();
      try (Stage stage = new Stage(method, progress)) {
        stage.start(plan.systems(rows), replicas, servers);
        stage.warmUp(replicas);
        for (Row row : rows) {
          progress.say("Row " + (results.size() + 1) + " of " + plan.rows().size() + ": " + row);
          Comparison result = stage.compare(row, plan.systems(List.of(row)), pace(row, results));
          results.add(result);
          report.writeTo(out);
          progress.say("  " + summary(result));
          if (result.errors() > 0) {
            return report;
          }
        }
      }
    }
    return report;
  }

  /** Half of what the faster TLS provider reached with the same clients at full speed. */
  static double pace(Row row, List<Comparison> earlier) {
    if (row.workload() != Workload.LATENCY) {
      return 0;
    }
    Row unpaced = row.with(Workload.MIX);
    Comparison peak = earlier.stream().filter(r -> r.row().equals(unpaced)).findAny().orElseThrow();
    return peak.spread(peak.baseline().orElseThrow(), Round::throughput).median() / 2;
  }

  private static String summary(Comparison result) {
    return result.systems().stream()
        .map(
            system ->
                result.comparesLatency()
                    ? String.format(
                        Locale.ROOT,
                        "%s p99 %.1f ms",
                        system,
                        result.spread(system, Round::p99Millis).median())
                    : String.format(
                        Locale.ROOT,
                        "%s %.0f/s",
                        system,
                        result.spread(system, Round::throughput).median()))
        .collect(Collectors.joining(", "));
  }
}

package org.securekeeper.bench;

import java.util.List;
import java.util.Locale;
import org.securekeeper.base.Table;

/** The results as text. */
final class TableReport {
  private TableReport() {}

  static String of(Report report) {
    StringBuilder text = new StringBuilder(report.machine() + "\n\n" + figures(report.results()));
    text.append(
        String.format(
            Locale.ROOT,
            "%nMedians of %d rounds of %.1f s, with the lowest and highest in brackets. A ratio is"
                + " to the better of%nstock's TLS providers: of throughput, or of p99 in a latency"
                + " row. CPU is the servers', per operation.%n%n",
            report.method().rounds(),
            report.method().roundLength().toMillis() / 1000.0));
    report.systems().forEach(s -> text.append("- " + s + ": " + s.description() + "\n"));
    return text.toString();
  }

  static Table figures(List<Comparison> results) {
    Table table =
        Table.markdown(
            2, "Workload", "System", "Ratio", "Ops/s", "p50 ms", "p99 ms", "CPU us", "Errors");
    for (Comparison result : results) {
      String name = result.row().toString();
      for (Contender system : result.systems()) {
        boolean isBaseline = result.baseline().filter(system::equals).isPresent();
        table.add(
            name,
            system.toString(),
            isBaseline ? "baseline" : result.ratio(system).map(r -> range("%.2f", r)).orElse(""),
            range("%.0f", result.spread(system, Round::throughput)),
            number("%.1f", result.spread(system, Round::p50Millis).median()),
            range("%.1f", result.spread(system, Round::p99Millis)),
            range("%.0f", result.spread(system, Round::serverMicrosPerOperation)),
            String.valueOf(result.errors(system)));
        name = "";
      }
    }
    return table;
  }

  private static String range(String format, Spread spread) {
    return number(format, spread.median())
        + (" (" + number(format, spread.min()) + "-" + number(format, spread.max()) + ")");
  }

  private static String number(String format, double value) {
    return Double.isFinite(value) ? String.format(Locale.ROOT, format, value) : "n/a";
  }
}

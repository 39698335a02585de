package org.securekeeper.admin.cli;

import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.securekeeper.admin.exposure.Exposure.Row;
import org.securekeeper.admin.exposure.SizeTally.Summary;
import org.securekeeper.base.Table;

/** Prints an exposure for people. Paths come last, since stored ones are long. */
final class ExposureTable {
  private ExposureTable() {}

  static void print(List<Row> rows, PrintWriter out) {
    Table table =
        Table.numbers(
            "NODES", "LEVELS", "MAX CHILDREN", "SIZES", "UNIQUE", "BITS", "BYTES", "SUBTREE");
    rows.forEach(row -> table.add(cells(row)));
    table.print(out);
    out.println();
    out.println("UNIQUE: nodes whose size no other node of the subtree has.");
    out.println("BITS: what a node's size tells the host about which node of the subtree it is.");
    Row whole = rows.get(0);
    if (whole.proposed() != null) {
      long more = whole.proposed().bytes() - whole.now().bytes();
      out.printf(
          Locale.ROOT,
          "Now -> proposed, once every value is written again. That costs %+d bytes (%+.1f%% of payloads) on each replica.%n",
          more,
          100.0 * more / Math.max(1, whole.now().bytes()));
    }
  }

  private static Object[] cells(Row row) {
    return new Object[] {
      row.nodes(),
      row.levels(),
      row.maxChildren(),
      both(row, Summary::sizes),
      both(row, Summary::unique),
      both(row, summary -> String.format(Locale.ROOT, "%.2f", summary.bits())),
      both(row, Summary::bytes),
      row.path()
    };
  }

  private static String both(Row row, Function<Summary, Object> figure) {
    Summary proposed = row.proposed();
    return figure.apply(row.now()) + (proposed == null ? "" : " -> " + figure.apply(proposed));
  }
}

package org.securekeeper.admin.policy;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.securekeeper.admin.policy.Exposure.Row;
import org.securekeeper.admin.policy.SizeTally.Summary;
import org.securekeeper.base.SafeText;

/** Prints an exposure for people. Paths come last, since stored ones are long. */
final class ExposureTable {
  private static final List<String> HEAD =
      List.of("NODES", "LEVELS", "MAX CHILDREN", "SIZES", "UNIQUE", "BITS", "BYTES", "SUBTREE");

  private ExposureTable() {}

  static void print(List<Row> rows, PrintWriter out) {
    List<List<String>> lines = new ArrayList<>(List.of(HEAD));
    rows.forEach(row -> lines.add(cells(row)));
    int last = HEAD.size() - 1;
    int[] widths = new int[last];
    for (List<String> line : lines) {
      for (int i = 0; i < last; i++) {
        widths[i] = Math.max(widths[i], line.get(i).length());
      }
    }
    for (List<String> line : lines) {
      for (int i = 0; i < last; i++) {
        out.print(" ".repeat(widths[i] - line.get(i).length()) + line.get(i) + "  ");
      }
      out.println(line.get(last));
    }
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

  private static List<String> cells(Row row) {
    return List.of(
        String.valueOf(row.nodes()),
        String.valueOf(row.levels()),
        String.valueOf(row.maxChildren()),
        both(row, Summary::sizes),
        both(row, Summary::unique),
        both(row, summary -> String.format(Locale.ROOT, "%.2f", summary.bits())),
        both(row, Summary::bytes),
        SafeText.escape(row.path()));
  }

  private static String both(Row row, Function<Summary, Object> figure) {
    Summary proposed = row.proposed();
    return figure.apply(row.now()) + (proposed == null ? "" : " -> " + figure.apply(proposed));
  }
}

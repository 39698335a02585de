package org.securekeeper.admin.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.exposure.Exposure.Row;
import org.securekeeper.admin.exposure.ReadTally;
import org.securekeeper.admin.exposure.SizeTally.Summary;
import org.securekeeper.base.Table;

/** Prints an exposure for people. Paths come last, since stored ones are long. */
final class ExposureTable {
  private ExposureTable() {}

  static void print(List<Row> rows, PrintWriter out) {
    // Which reads are covered is known only with the owner's policy.
    boolean withReads = rows.get(0).readNow() != null;
    Table table =
        Table.numbers(
            ("NODES,LEVELS,MAX CHILDREN,SIZES,UNIQUE,BITS,BYTES,"
                    + (withReads ? "DOUBT,READ,SUBTREE" : "SUBTREE"))
                .split(",", -1));
    rows.forEach(row -> table.add(cells(row)));
    table.print(out);
    out.println();
    out.println("UNIQUE: nodes whose size no other node of the subtree has.");
    out.println("BITS: what a node's size tells the host about which node of the subtree it is.");
    if (withReads) {
      out.println(
          "DOUBT: the bits that a read leaves the host to guess about its node, on average.");
      out.println("READ: the stored bytes that a read fetches, on average.");
    }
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
    List<Object> cells = new ArrayList<>(List.of(row.nodes(), row.levels(), row.maxChildren()));
    cells.add(both(row.now(), row.proposed(), Summary::sizes));
    cells.add(both(row.now(), row.proposed(), Summary::unique));
    cells.add(both(row.now(), row.proposed(), sizes -> bits(sizes.bits())));
    cells.add(both(row.now(), row.proposed(), Summary::bytes));
    ReadTally.Summary read = row.readNow();
    if (read != null) {
      cells.add(both(read, row.readProposed(), it -> bits(it.doubtBits())));
      cells.add(both(read, row.readProposed(), ReadTally.Summary::bytes));
    }
    cells.add(row.path());
    return cells.toArray();
  }

  private static <T> String both(T now, @Nullable T proposed, Function<T, Object> figure) {
    return figure.apply(now) + (proposed == null ? "" : " -> " + figure.apply(proposed));
  }

  private static String bits(double bits) {
    return String.format(Locale.ROOT, "%.2f", bits);
  }
}

package org.securekeeper.base;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Rows of text in aligned columns. No cell is ever cut or wrapped. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;
  private final IntPredicate isText;
  private final boolean markdown;

  public Table(String... headings) {
    this(column -> true, false, headings);
  }

  private Table(IntPredicate isText, boolean markdown, String[] headings) {
    this.isText = isText;
    this.markdown = markdown;
    widths = new int[headings.length];
    add((Object[]) headings);
  }

  /** The columns after the first {@code textColumns} hold numbers, and are set flush right. */
  public static Table markdown(int textColumns, String... headings) {
    return new Table(column -> column < textColumns, true, headings);
  }

  /** Numbers set flush right, and a last column of text, which may be long. */
  public static Table numbers(String... headings) {
    return new Table(column -> column == headings.length - 1, false, headings);
  }

  public void add(Object... cells) {
    List<String> row = Stream.of(cells).map(cell -> SafeText.escape(String.valueOf(cell))).toList();
    rows.add(row);
    for (int i = 0; i < row.size(); i++) {
      widths[i] = Math.max(widths[i], row.get(i).length());
    }
  }

  public void print(PrintWriter out) {
    toString().lines().forEach(out::println);
  }

  @Override
  public String toString() {
    List<String> lines = new ArrayList<>(rows.stream().map(this::line).toList());
    if (markdown) {
      StringBuilder rule = new StringBuilder("|");
      for (int i = 0; i < widths.length; i++) {
        rule.append("-".repeat(widths[i] + 1)).append(isText.test(i) ? "-|" : ":|");
      }
      lines.add(1, rule.toString());
    }
    return String.join("\n", lines) + "\n";
  }

  private String line(List<String> row) {
    List<String> cells = new ArrayList<>();
    for (int i = 0; i < row.size(); i++) {
      String gap = " ".repeat(widths[i] - row.get(i).length());
      cells.add(isText.test(i) ? row.get(i) + gap : gap + row.get(i));
    }
    return markdown
        ? "| " + String.join(" | ", cells) + " |"
        : String.join("  ", cells).stripTrailing();
  }
}

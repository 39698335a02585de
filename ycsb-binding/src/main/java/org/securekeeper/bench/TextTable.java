package org.securekeeper.bench;

import java.util.ArrayList;
import java.util.List;

/** A Markdown table whose columns also line up in a terminal. */
final class TextTable {
  private final int textColumns;
  private final List<List<String>> lines = new ArrayList<>();

  /** The columns after the first {@code textColumns} hold numbers, and are set flush right. */
  TextTable(int textColumns, String... headings) {
    this.textColumns = textColumns;
    add(headings);
  }

  void add(String... cells) {
    lines.add(List.of(cells));
  }

  @Override
  public String toString() {
    int[] widths = new int[lines.get(0).size()];
    for (List<String> line : lines) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], line.get(i).length());
      }
    }
    StringBuilder text = new StringBuilder();
    append(text, lines.get(0), widths);
    for (int i = 0; i < widths.length; i++) {
      text.append('|').append("-".repeat(widths[i] + 1)).append(i < textColumns ? '-' : ':');
    }
    text.append("|\n");
    lines.stream().skip(1).forEach(line -> append(text, line, widths));
    return text.toString();
  }

  private void append(StringBuilder text, List<String> line, int[] widths) {
    for (int i = 0; i < widths.length; i++) {
      String gap = " ".repeat(widths[i] - line.get(i).length());
      text.append("| ").append(i < textColumns ? line.get(i) + gap : gap + line.get(i)).append(' ');
    }
    text.append("|\n");
  }
}

package org.securekeeper.bench;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** How many sessions there are, and how many requests each keeps in flight. */
record Clients(int count, int depth) {
  static final Clients PIPELINED = new Clients(5, 200);
  static final Clients SYNC = new Clients(300, 1);

  private static final int MAX_COUNT = 4000;
  private static final int MAX_DEPTH = 1000;
  private static final int MAX_IN_FLIGHT = 100_000;
  private static final Pattern FORM = Pattern.compile("([1-9]\\d{0,3})(?:x([1-9]\\d{0,3}))?");

  static Clients parse(String text) {
    String name = text.strip().toLowerCase(Locale.ROOT);
    if (name.equals("pipelined")) {
      return PIPELINED;
    }
    if (name.equals("sync")) {
      return SYNC;
    }
    Matcher form = FORM.matcher(name);
    if (form.matches()) {
      int count = Integer.parseInt(form.group(1));
      int depth = form.group(2) == null ? 1 : Integer.parseInt(form.group(2));
      if (count <= MAX_COUNT && depth <= MAX_DEPTH && count * depth <= MAX_IN_FLIGHT) {
        return new Clients(count, depth);
      }
    }
    throw new TypeConversionException(
        String.format(
            Locale.ROOT,
            "'%s' is not pipelined, sync, COUNT or COUNTxDEPTH, with at most %d clients, %d deep"
                + " and %d requests in all.",
            text,
            MAX_COUNT,
            MAX_DEPTH,
            MAX_IN_FLIGHT));
  }

  @Override
  public String toString() {
    return count + "x" + depth;
  }
}

package org.securekeeper.admin.offline;

import org.securekeeper.base.SafeText;

/** One line of a report about one node. */
record Finding(String kind, String path, String detail) {
  static final String ALTERED = "altered";
  static final String MISSING = "missing";
  static final String ADDED = "added";
  static final String VERSION = "version";

  /** A line about a file, in the same columns. */
  static String ofFile(String kind, String sentence) {
    return SafeText.escape("%-9s %s".formatted(kind, sentence));
  }

  @Override
  public String toString() {
    return SafeText.escape("%-9s %s: %s".formatted(kind, path, detail));
  }
}

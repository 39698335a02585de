package org.securekeeper.admin.offline;

/** One line of a report about one node. */
record Finding(String kind, String path, String detail) {
  static final String ALTERED = "altered";
  static final String MISSING = "missing";
  static final String ADDED = "added";
  static final String VERSION = "version";

  /** A line about a file, in the same columns. */
  static String ofFile(String kind, String sentence) {
    return NodePaths.printable("%-9s %s".formatted(kind, sentence));
  }

  @Override
  public String toString() {
    return NodePaths.printable("%-9s %s: %s".formatted(kind, path, detail));
  }
}

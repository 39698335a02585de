package org.securekeeper.compat.suites;

import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;

/** Each foreign test is in one of these groups, which decides the server that it meets. */
enum Group {
  ORDINARY,
  /** Needs a server that removes empty containers at once. */
  REAPED,
  /** Loses a race now and then, on stock too. */
  RACY,
  /** Runs against stock only, to show that it fails there. */
  EXCLUDED;

  /** Takes a name such as {@code ClientTest.testPing}. */
  Predicate<String> members() throws IOException {
    List<String> reaped = SuiteLists.names("reaped");
    List<String> racy = SuiteLists.names("racy");
    List<String> excluded = SuiteLists.names("exclusions");
    return switch (this) {
      case ORDINARY ->
          test -> !reaped.contains(test) && !racy.contains(test) && !excluded.contains(test);
      case REAPED -> reaped::contains;
      case RACY -> racy::contains;
      case EXCLUDED -> excluded::contains;
    };
  }
}

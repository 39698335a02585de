package org.securekeeper.compat.suites;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Which foreign tests run. Each list is a resource with a name on each line. */
final class SuiteLists {
  private SuiteLists() {}

  static List<String> names(String list) throws IOException {
    try (InputStream in = SuiteLists.class.getResourceAsStream("/suites/" + list + ".txt")) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .map(String::strip)
          .toList();
    }
  }
}

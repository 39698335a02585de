package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.securekeeper.admin.CommandException;

final class StockTls {
  static Map<String, String> prepare(Path dir, Path client) throws IOException {
    throw new CommandException("This build has no certificate authority yet.");
  }
}

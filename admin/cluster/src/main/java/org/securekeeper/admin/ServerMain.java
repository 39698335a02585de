package org.securekeeper.admin;

import java.nio.file.Path;
import org.securekeeper.server.SecureKeeperMain;

/** {@code securekeeper server ZOO_CFG}, which the launcher runs with no jar but the server's. */
public final class ServerMain {
  private ServerMain() {}

  public static void main(String... args) {
    Logging.forServer();
    SecureKeeperMain.main(new String[] {Path.of(args[0]).toAbsolutePath().toString()});
  }
}

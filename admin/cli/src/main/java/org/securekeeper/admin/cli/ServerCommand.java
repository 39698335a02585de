package org.securekeeper.admin.cli;

import java.nio.file.Path;
import org.securekeeper.admin.ServerMain;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "server",
    description = "Run one replica. It serves once its owner has provisioned it.")
final class ServerCommand extends Action {
  @Parameters(
      paramLabel = "ZOO_CFG",
      description = "ZooKeeper's configuration, with the securekeeper.* keys.")
  private Path configuration;

  @Override
  void run() {
    ServerMain.main(configuration.toString());
  }
}

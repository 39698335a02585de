package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.zookeeper.client.ConnectStringParser;

/** A local cluster that another process runs, such as {@code securekeeper dev}. */
public record RunningCluster(String connectString, ClientAccess client) {
  /** Empty unless a replica listens: a process that was killed leaves its connect file behind. */
  public static Optional<RunningCluster> in(Path dir) throws IOException {
    Path file = dir.resolve(ClusterFolder.CONNECT);
    if (!Files.isRegularFile(file)) {
      return Optional.empty();
    }
    String servers = Files.readString(file).strip();
    return new ConnectStringParser(servers)
        .getServerAddresses().stream()
            .filter(server -> listens(server.getPort()))
            .findFirst()
            .map(
                server ->
                    new RunningCluster(
                        servers, new ClientAccess(dir.resolve(ClusterFolder.CLIENT))));
  }

  private static boolean listens(int port) {
    try {
      ClientAccess.ask(ClientAccess.openPlain(port), "ruok");
      return true;
    } catch (IOException down) {
      return false;
    }
  }
}

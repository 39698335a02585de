package org.securekeeper.admin.dev;

import static org.securekeeper.admin.dev.FreePorts.LOOPBACK;

import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;

/** The part of a local replica's {@code zoo.cfg} that is the same with and without enclaves. */
final class ZooCfg {
  private final ClusterOptions options;
  private final boolean plainPort;
  private final Map<String, String> peers = new LinkedHashMap<>();

  /**
   * @param plainPort whether ZooKeeper itself sees no TLS, as behind an enclave
   */
  ZooCfg(ClusterOptions options, int firstPort, boolean plainPort) {
    this.options = options;
    this.plainPort = plainPort;
    int servers = options.servers();
    for (int id = 1; servers > 1 && id <= servers; id++) {
      String peer =
          String.join(
              ":",
              LOOPBACK,
              String.valueOf(FreePorts.outside(firstPort, servers)),
              String.valueOf(FreePorts.outside(firstPort, servers)),
              id > options.replicas ? "observer" : "participant");
      peers.put(
          "server." + id, plainPort ? peer + ";" + LOOPBACK + ":" + (firstPort + id - 1) : peer);
    }
  }

  void write(Replica replica, Map<String, String> extra) throws IOException {
    Map<String, String> config = new LinkedHashMap<>();
    config.put("dataDir", replica.dataDir().toString());
    String port = plainPort ? "clientPort" : "secureClientPort";
    config.put(port, String.valueOf(replica.port()));
    config.put(port + "Address", LOOPBACK);
    config.put("tickTime", "2000");
    config.put("initLimit", "10");
    config.put("syncLimit", "5");
    config.put("maxClientCnxns", "0");
    config.put("extendedTypesEnabled", "true");
    config.put("4lw.commands.whitelist", "*");
    config.put("admin.enableServer", "false");
    config.putAll(peers);
    if (replica.id() > options.replicas) {
      config.put("peerType", "observer");
    }
    config.putAll(extra);
    options.configEdits.forEach(edit -> edit.accept(replica.id(), config));

    StringBuilder text = new StringBuilder("# Written anew each time the cluster starts.\n");
    config.forEach(
        (key, value) ->
            text.append(escape(key, " =:#!")).append('=').append(escape(value, "")).append('\n'));
    Files.createDirectories(replica.dataDir());
    Files.writeString(replica.dataDir().resolve("myid"), replica.id() + "\n");
    Files.writeString(replica.config(), text);
  }

  /**
   * ZooKeeper reads Latin-1 properties. {@link java.util.Properties#store} would also shuffle the
   * lines and escape every colon, which defeats a script that reads them.
   */
  private static String escape(String text, String special) {
    StringBuilder escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~') {
        escaped.append(String.format("\\u%04x", (int) c));
      } else {
        escaped.append(c == '\\' || special.indexOf(c) >= 0 ? "\\" : "").append(c);
      }
    }
    return escaped.toString();
  }
}

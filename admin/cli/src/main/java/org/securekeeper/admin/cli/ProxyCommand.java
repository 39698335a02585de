package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.Logging;
import org.securekeeper.admin.dev.StopSignal;
import org.securekeeper.admin.owner.Passphrase;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.proxy.ProxyOptions;
import org.securekeeper.proxy.ProxyServer;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "proxy",
    sortOptions = false,
    description = "Take plain ZooKeeper connections on this machine, and add enclave TLS.")
final class ProxyCommand extends Action {
  @Option(
      names = "--client",
      required = true,
      paramLabel = "DIR",
      description = "A folder from 'client issue'.")
  private Path client;

  @Option(
      names = "--servers",
      required = true,
      paramLabel = "HOSTS",
      description = "The replicas, such as zk1:2181,zk2:2181,zk3:2181.")
  private String servers;

  @Option(names = "--listen", paramLabel = "HOST:PORT", description = "Default: ${DEFAULT-VALUE}.")
  private Endpoint listen = new Endpoint("127.0.0.1", 2181);

  @Option(
      names = "--allow-user",
      split = ",",
      paramLabel = "USER",
      description = "Who may connect besides the proxy's own user, by name or number.")
  private List<String> users = List.of();

  @Option(
      names = "--insecure-allow-remote",
      description = "Check no user, and allow --listen beyond loopback. It carries plaintext.")
  private boolean allowRemote;

  @Option(
      names = "--passphrase-file",
      paramLabel = "FILE",
      description = "Its first line opens an encrypted key.pem.")
  private @Nullable Path passphraseFile;

  @Option(
      names = "--pad-writes",
      paramLabel = "BYTES",
      description = "The least size of a value on the wire, or 0. Default: ${DEFAULT-VALUE}.")
  private int padWrites = EnclaveTls.DEFAULT_WRITE_PADDING;

  @Option(names = "--max-connections", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
  private int maxConnections = ProxyOptions.DEFAULT_MAX_CONNECTIONS;

  @Option(
      names = "--max-request",
      paramLabel = "BYTES",
      description = "The replicas' jute.maxbuffer. Default: ${DEFAULT-VALUE}.")
  private int maxRequest = ProxyOptions.DEFAULT_MAX_REQUEST;

  @ArgGroup(exclusive = false, heading = "To check each replica's evidence:%n")
  private @Nullable EvidenceOptions evidence;

  @Override
  void run() throws Exception {
    ProxyOptions options =
        ProxyOptions.forServers(servers)
            .listen(listen.resolve())
            .allowUsers(users)
            .maxConnections(maxConnections)
            .maxRequest(maxRequest);
    if (allowRemote) {
      options.insecureAllowRemote();
    }
    EnclaveTls tls = tls();
    StopSignal.interrupts(
        () -> {
          try (ProxyServer proxy = ProxyServer.start(tls, options)) {
            Logging.forServer();
            say(
                evidence == null
                    ? "Checking certificates only. Add --measurement to check evidence too."
                    : evidence.describe());
            say("Listening on " + proxy.connectString() + ".");
            proxy.awaitClose();
          }
        });
  }

  private EnclaveTls tls() throws IOException {
    EnclaveTls.Builder builder = EnclaveTls.builder(client);
    if (passphraseFile != null) {
      builder.passphrase(Passphrase.firstLine(passphraseFile).toCharArray());
    }
    try {
      builder.padWrites(padWrites);
      return (evidence == null ? builder.certificateOnly() : evidence.applyTo(builder)).build();
    } catch (IllegalArgumentException e) {
      throw usage(String.valueOf(e.getMessage()));
    }
  }
}

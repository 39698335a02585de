package org.securekeeper.server.config;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import java.util.Set;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;

/** Refuses a configuration under which the enclave could be bypassed or misled. */
public final class StartupChecks {
  private static final String FACTORY = "org.securekeeper.server.EntryCnxnFactory";

  /** The schemes in which a connection has an id before its first request. */
  private static final Set<String> FROM_THE_START = Set.of("x509", "ip");

  private StartupChecks() {}

  public static void configuration(QuorumPeerConfig config, Properties system, Path stateDir)
      throws IOException {
    if (config.getSecureClientPortAddress() != null) {
      throw new ExplainedException(
          "secureClientPort would end TLS in the JVM, outside the enclave: remove it, and give its"
              + " number to clientPort");
    }
    if (Boolean.parseBoolean(system.getProperty("zookeeper.client.portUnification"))) {
      throw new ExplainedException(
          "client.portUnification would let clients in around the enclave: remove it");
    }
    if (!config.isDistributed() && config.getClientPortAddress() == null) {
      throw new ExplainedException("zoo.cfg has no clientPort: add one");
    }
    expect(system, "serverCnxnFactory", FACTORY, "would let clients in around the enclave");
    expect(
        system,
        "DigestAuthenticationProvider.digestAlg",
        "SHA1",
        "would match none of the digest ACLs that the enclave writes");
    expect(system, "ssl.authProvider", "x509", "would never see a client's certificate");
    outside(stateDir, "dataDir", config.getDataDir());
    outside(stateDir, "dataLogDir", config.getDataLogDir());
  }

  /** Why this server cannot serve once the owner turns the ledger on, or null if it can. */
  public static @Nullable String againstTheLedger(QuorumPeerConfig config, Properties system) {
    if (config.isDistributed() && config.areLocalSessionsEnabled()) {
      return "the ledger needs every session in the log: remove localSessionsEnabled from zoo.cfg";
    }
    if (config.isDistributed()
        && Boolean.parseBoolean(system.getProperty("readonlymode.enabled"))) {
      return "the ledger vouches for nothing without a majority: remove -Dreadonlymode.enabled";
    }
    String tooLate = "the ledger ties a connection to its session before SASL or addAuth can run: ";
    if (Boolean.parseBoolean(system.getProperty("zookeeper.sessionRequireClientSASLAuth"))) {
      return tooLate + "remove sessionRequireClientSASLAuth";
    }
    if (Boolean.parseBoolean(system.getProperty("zookeeper.enforce.auth.enabled"))
        && Arrays.stream(system.getProperty("zookeeper.enforce.auth.schemes", "").split(","))
            .map(String::trim)
            .noneMatch(FROM_THE_START::contains)) {
      return tooLate + "remove enforce.auth.enabled";
    }
    return null;
  }

  private static void expect(Properties system, String key, String wanted, String harm) {
    String value = system.getProperty("zookeeper." + key, wanted);
    if (!spelling(value).equalsIgnoreCase(spelling(wanted))) {
      throw new ExplainedException(
          "%s=%s %s: remove it, or set it to %s".formatted(key, value, harm, wanted));
    }
  }

  /** SHA-1 is SHA1. */
  private static String spelling(String value) {
    return value.replace("-", "");
  }

  private static void outside(Path stateDir, String key, File folder) throws IOException {
    if (real(stateDir).startsWith(real(folder.toPath().toAbsolutePath().normalize()))) {
      throw new ExplainedException(
          "securekeeper.stateDir is inside %s, so backups would hold the sealed keys: move it"
              .formatted(key));
    }
  }

  /** Follows links as far as the path exists. */
  private static Path real(Path path) throws IOException {
    Path parent = path.getParent();
    if (parent == null || Files.exists(path)) {
      return path.toRealPath();
    }
    return real(parent).resolve(path.getFileName());
  }
}

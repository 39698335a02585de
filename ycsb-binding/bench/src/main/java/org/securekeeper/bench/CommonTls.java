package org.securekeeper.bench;

import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.securekeeper.admin.CommandException;

/** The TLS that every system gets, so that none wins by a cheaper cipher or key exchange. */
final class CommonTls {
  static final String PROTOCOL = "TLSv1.3";
  static final String SUITE = "TLS_AES_128_GCM_SHA256";

  /** For stock's {@code zoo.cfg}. TLS 1.2 stays on for the probe that sees a server start. */
  static final Map<String, String> SERVER =
      Map.of(
          "ssl.enabledProtocols",
          PROTOCOL + ",TLSv1.2",
          "ssl.ciphersuites",
          SUITE + ",TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");

  /** For ZooKeeper's own client. */
  static final Map<String, String> JAVA_CLIENT =
      Map.of(
          "zookeeper.ssl.sslProvider", "OPENSSL",
          "zookeeper.ssl.enabledProtocols", PROTOCOL,
          "zookeeper.ssl.ciphersuites", SUITE);

  private CommonTls() {}

  /** Uses BoringSSL, which needs no warm-up and costs the shared cores least. */
  static SslContext client(Path files) throws IOException {
    // Netty reads this once, when it loads BoringSSL.
    System.setProperty("jdk.tls.namedGroups", "x25519,secp256r1");
    if (!OpenSsl.isAvailable()) {
      throw new CommandException(
          "The benchmark needs Netty's BoringSSL library, which does not load here: "
              + OpenSsl.unavailabilityCause());
    }
    return SslContextBuilder.forClient()
        .sslProvider(SslProvider.OPENSSL)
        .protocols(PROTOCOL)
        .ciphers(List.of(SUITE))
        .keyManager(files.resolve("cert.pem").toFile(), files.resolve("key.pem").toFile())
        .trustManager(files.resolve("ca.pem").toFile())
        .build();
  }
}

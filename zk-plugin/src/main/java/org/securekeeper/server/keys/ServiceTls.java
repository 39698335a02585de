package org.securekeeper.server.keys;

import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.FingerprintTrustManagerFactory;
import java.util.HexFormat;
import javax.net.ssl.SSLException;
import org.securekeeper.server.provision.Enrolment;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The credential goes only to the holder of the one certificate that the enrolment names. */
public final class ServiceTls {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceTls.class);

  private ServiceTls() {}

  public static SslContext of(Enrolment enrolment) throws SSLException {
    // Netty prefers ZooKeeper's own BoringSSL, which encrypts straight from direct buffers.
    if (!OpenSsl.isAvailable()) {
      LOG.warn("netty-tcnative is missing, so a heap dump may hold the enrolment's credential");
    }
    return SslContextBuilder.forClient()
        .protocols("TLSv1.3")
        .trustManager(
            FingerprintTrustManagerFactory.builder("SHA-256")
                .fingerprints(HexFormat.of().formatHex(enrolment.serviceFingerprint()))
                .build())
        .build();
  }
}

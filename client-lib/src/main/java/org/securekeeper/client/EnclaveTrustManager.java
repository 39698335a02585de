package org.securekeeper.client;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import org.securekeeper.evidence.EvidenceVerifier;

/**
 * Checks a replica's certificate and the evidence in it. This runs inside the handshake, before the
 * client shows its own certificate or sends a byte of ZooKeeper's protocol.
 */
final class EnclaveTrustManager extends X509ExtendedTrustManager {
  private final X509ExtendedTrustManager pkix;
  private final EvidenceVerifier verifier;
  private final byte[] ownerKey;
  private final BiConsumer<String, CertificateException> refused;

  EnclaveTrustManager(
      X509ExtendedTrustManager pkix,
      EvidenceVerifier verifier,
      byte[] ownerKey,
      BiConsumer<String, CertificateException> refused) {
    this.pkix = pkix;
    this.verifier = verifier;
    this.ownerKey = ownerKey;
    this.refused = refused;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    try {
      checkCertificate(chain, authType, engine);
      verifier.verify(chain[0], ownerKey);
    } catch (CertificateException e) {
      refused.accept(engine.getPeerHost() + ":" + engine.getPeerPort(), e);
      throw e;
    }
  }

  /** Evidence has no end date. The certificate's is what stops a host that keeps an old bundle. */
  private void checkCertificate(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    try {
      pkix.checkServerTrusted(chain, authType, engine);
    } catch (CertificateException e) {
      Throwable root = e;
      while (root.getCause() != null) {
        root = root.getCause();
      }
      throw new CertificateException("certificate check failed: " + root.getMessage(), e);
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unsupported();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unsupported();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    throw unsupported();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
      throws CertificateException {
    throw unsupported();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw unsupported();
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return pkix.getAcceptedIssuers();
  }

  private static CertificateException unsupported() {
    return new CertificateException("only a replica reached through an SSLEngine can be checked");
  }
}

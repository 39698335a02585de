package org.securekeeper.client;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * Checks a replica's certificate and the evidence in it. This runs inside the handshake, before the
 * client shows its own certificate or sends a byte of ZooKeeper's protocol.
 */
final class EnclaveTrustManager extends X509ExtendedTrustManager {
  /** Checks the evidence in a certificate that is good in every other way. */
  interface EvidenceCheck {
    void check(X509Certificate certificate) throws CertificateException;
  }

  private final X509ExtendedTrustManager pkix;
  private final EvidenceCheck evidence;
  private final BiConsumer<String, CertificateException> refused;

  EnclaveTrustManager(
      X509ExtendedTrustManager pkix,
      EvidenceCheck evidence,
      BiConsumer<String, CertificateException> refused) {
    this.pkix = pkix;
    this.evidence = evidence;
    this.refused = refused;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    try {
      checkCertificate(chain, authType, engine);
      evidence.check(chain[0]);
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

package org.securekeeper.client;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;
import org.securekeeper.evidence.Pem;

/** Turns a client's files into what Java's TLS takes, and finds their faults before a handshake. */
final class Credentials {
  // The store never leaves memory.
  private static final char[] NO_PASSWORD = {};

  private Credentials() {}

  static KeyManager[] identity(Path certificates, Path keyFile, char @Nullable [] passphrase)
      throws IOException, GeneralSecurityException {
    PrivateKey key = Pem.privateKey(keyFile, passphrase);
    List<X509Certificate> all = Pem.certificates(certificates);
    for (X509Certificate leaf : all) {
      if (belongTogether(key, leaf)) {
        checkDates(certificates, leaf);
        KeyStore store = emptyStore();
        store.setKeyEntry("client", key, NO_PASSWORD, chain(leaf, all));
        KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
        factory.init(store, NO_PASSWORD);
        return factory.getKeyManagers();
      }
    }
    throw new IOException(keyFile + " is not the key of any certificate in " + certificates);
  }

  static X509ExtendedTrustManager authorities(Path file)
      throws IOException, GeneralSecurityException {
    KeyStore store = emptyStore();
    for (X509Certificate certificate : Pem.certificates(file)) {
      store.setCertificateEntry("ca-" + store.size(), certificate);
    }
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
  }

  /** A file may list its certificates in any order. TLS wants each followed by its issuer. */
  private static X509Certificate[] chain(X509Certificate leaf, List<X509Certificate> all) {
    List<X509Certificate> chain = new ArrayList<>(List.of(leaf));
    for (int i = 0; i < chain.size(); i++) {
      X509Certificate last = chain.get(i);
      all.stream()
          .filter(next -> next.getSubjectX500Principal().equals(last.getIssuerX500Principal()))
          .filter(next -> !chain.contains(next))
          .findFirst()
          .ifPresent(chain::add);
    }
    return chain.toArray(X509Certificate[]::new);
  }

  private static boolean belongTogether(PrivateKey key, X509Certificate certificate)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    signature.update((byte) 0);
    byte[] signed = signature.sign();
    try {
      signature.initVerify(certificate.getPublicKey());
      signature.update((byte) 0);
      return signature.verify(signed);
    } catch (InvalidKeyException | SignatureException otherKindOfKey) {
      return false;
    }
  }

  private static void checkDates(Path file, X509Certificate leaf) throws IOException {
    try {
      leaf.checkValidity();
    } catch (CertificateExpiredException | CertificateNotYetValidException e) {
      throw new IOException(
          "%s is valid only from %s to %s; have a new one issued"
              .formatted(file, leaf.getNotBefore().toInstant(), leaf.getNotAfter().toInstant()),
          e);
    }
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }
}

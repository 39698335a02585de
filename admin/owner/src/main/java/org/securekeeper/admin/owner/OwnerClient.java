package org.securekeeper.admin.owner;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;

/** The owner as a client of its own cluster, whom neither the policy nor an ACL stops. */
public final class OwnerClient {
  /** The enclave knows it too. No issued client has it, since those have only a CN. */
  public static final String SUBJECT = "OU=SecureKeeper owner";

  private OwnerClient() {}

  /** A PKCS#12 store with a new key, its certificate for a day, and the server CA. */
  public static byte[] newStore(OwnerState state, char[] password) throws IOException {
    KeyPair pair = Authority.newKeyPair();
    X509Certificate certificate =
        state
            .clients()
            .authority()
            .issueOwner(pair.getPublic(), Instant.now().plus(Duration.ofDays(1)));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("owner", pair.getPrivate(), password, new X509Certificate[] {certificate});
      store.setCertificateEntry("server-ca", state.serverCaCertificate());
      store.store(bytes, password);
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot make a PKCS#12 store: " + e.getMessage(), e);
    }
    return bytes.toByteArray();
  }
}

package org.securekeeper.admin.owner;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPrivateKey;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import org.bouncycastle.asn1.edec.EdECObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.util.io.pem.PemObject;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.Pem;

/** The files that a client needs. */
public final class ClientFolder {
  private static final String CA = "ca.pem";
  private static final String CERTIFICATE = "cert.pem";
  private static final String CONFIGURATION = "zk-client.cfg";
  private static final String OWNER_KEY = "owner.pem";
  static final String KEY = "key.pem";
  private static final String STORE = "client.p12";

  private static final String WITHOUT_SASL =
      """
      # With SASL on, ZooKeeper turns an address into a name, which the replica's certificate lacks.
      zookeeper.sasl.client=false
      """;

  static final List<String> PUBLIC_FILES = List.of(CERTIFICATE, CA, CONFIGURATION, OWNER_KEY);
  static final List<String> ALL_FILES =
      List.of(KEY, STORE, CERTIFICATE, CA, CONFIGURATION, OWNER_KEY);
  public static final Duration LIFETIME = Duration.ofDays(365);

  private ClientFolder() {}

  /** Writes ca.pem, cert.pem, key.pem, and zk-client.cfg for ZooKeeper's Java client. */
  public static void write(
      Path out, X509Certificate serverCa, X509Certificate certificate, PrivateKey key)
      throws IOException {
    writePublic(out, List.of(serverCa), certificate, "");
    writeKey(out, key, certificate);
  }

  /** Writes a whole folder for a certificate that the owner's folder has already. */
  static void write(
      Path out, OwnerState state, X509Certificate certificate, PrivateKey key, String password)
      throws IOException {
    writePublic(out, state, certificate);
    writeKey(out, key, certificate);
    PrivateFiles.write(
        out.resolve(STORE),
        ByteBuffer.wrap(
            store(state, certificate, Pem.privateKey(out.resolve(KEY)), password.toCharArray())));
  }

  /** As PKCS#12: the key, its certificate and the server CAs. */
  static byte[] store(
      OwnerState state, X509Certificate certificate, PrivateKey key, char[] password)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("client", key, password, new X509Certificate[] {certificate});
      List<X509Certificate> cas = state.serverCaCertificates();
      for (int i = 0; i < cas.size(); i++) {
        store.setCertificateEntry(i == 0 ? "server-ca" : "server-ca-" + i, cas.get(i));
      }
      store.store(bytes, password);
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot make a PKCS#12 store: " + e.getMessage(), e);
    }
    return bytes.toByteArray();
  }

  /** ZooKeeper reads a PEM key store from one file, so the certificate goes there too. */
  private static void writeKey(Path out, PrivateKey key, X509Certificate certificate)
      throws IOException {
    PrivateFiles.write(out.resolve(KEY), Pem.encode(withPublicKey(key, certificate), certificate));
  }

  private static void writePublic(
      Path out, List<X509Certificate> serverCas, X509Certificate certificate, String moreSettings)
      throws IOException {
    PrivateFiles.createFolder(out);
    PrivateFiles.write(out.resolve(CA), Pem.encode(serverCas.toArray()));
    PrivateFiles.write(out.resolve(CERTIFICATE), Pem.encode(certificate));
    PrivateFiles.write(out.resolve(CONFIGURATION), configuration(out.toRealPath()) + moreSettings);
  }

  static void writePublic(Path out, OwnerState state, X509Certificate certificate)
      throws IOException {
    boolean saslInTheWay =
        state.roster().hasNamelessHost() && !state.authSchemes().contains("sasl");
    writePublic(out, state.serverCaCertificates(), certificate, saslInTheWay ? WITHOUT_SASL : "");
    AlgorithmIdentifier kind = new AlgorithmIdentifier(EdECObjectIdentifiers.id_Ed25519);
    Object[] keys =
        state.ownerKeys().stream()
            .map(key -> new SubjectPublicKeyInfo(kind, key.publicKey()))
            .toArray();
    PrivateFiles.write(out.resolve(OWNER_KEY), Pem.encode(keys));
  }

  /** Java leaves the public point out of a PKCS#8 key, and some TLS libraries need it. */
  private static Object withPublicKey(PrivateKey key, X509Certificate certificate)
      throws IOException {
    if (!(key instanceof ECPrivateKey ec)) {
      return key;
    }
    SubjectPublicKeyInfo point =
        SubjectPublicKeyInfo.getInstance(certificate.getPublicKey().getEncoded());
    org.bouncycastle.asn1.sec.ECPrivateKey whole =
        new org.bouncycastle.asn1.sec.ECPrivateKey(
            ec.getParams().getOrder().bitLength(), ec.getS(), point.getPublicKeyData(), null);
    return new PemObject(
        "PRIVATE KEY", new PrivateKeyInfo(point.getAlgorithm(), whole).getEncoded());
  }

  private static String configuration(Path folder) throws IOException {
    Properties settings = new Properties();
    settings.setProperty("zookeeper.client.secure", "true");
    settings.setProperty(
        "zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
    settings.setProperty("zookeeper.ssl.hostnameVerification", "true");
    settings.setProperty("zookeeper.ssl.keyStore.location", folder.resolve(KEY).toString());
    settings.setProperty("zookeeper.ssl.keyStore.type", "PEM");
    settings.setProperty("zookeeper.ssl.trustStore.location", folder.resolve(CA).toString());
    settings.setProperty("zookeeper.ssl.trustStore.type", "PEM");
    // Stored as bytes, the paths get the escapes that ZooKeeper's Latin-1 reader needs.
    ByteArrayOutputStream escaped = new ByteArrayOutputStream();
    settings.store(escaped, null);
    return escaped
        .toString(StandardCharsets.ISO_8859_1)
        .lines()
        .filter(line -> !line.startsWith("#"))
        .sorted()
        .collect(
            Collectors.joining(
                "\n",
                "# For ZooKeeper's Java client. If this folder moves, correct the paths.\n",
                "\n"));
  }
}

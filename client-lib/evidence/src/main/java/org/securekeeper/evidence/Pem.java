package org.securekeeper.evidence;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CRLHolder;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CRLConverter;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMException;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcePEMDecryptorProviderBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Loads certificates and keys as people have them: several blocks with text between, CRLF, a byte
 * order mark, indentation, or bare DER. No part of a file is dropped unseen. Each {@link
 * IOException} has a message for users, which names the file and says why it cannot be used.
 */
public final class Pem {
  private Pem() {}

  /** All certificates of a file, in order; at least one. */
  public static List<X509Certificate> certificates(Path file) throws IOException {
    List<X509Certificate> certificates = new ArrayList<>();
    for (PemBlock block : blocks(file, "CERTIFICATE")) {
      Object parsed = block.parse();
      X509CertificateHolder holder =
          parsed instanceof X509TrustedCertificateBlock trusted
              ? trusted.getCertificateHolder()
              : as(X509CertificateHolder.class, parsed, block);
      TlsLimits.check(block, holder);
      try {
        certificates.add(new JcaX509CertificateConverter().getCertificate(holder));
      } catch (CertificateException e) {
        throw block.unusable("is not a valid certificate: " + e.getMessage());
      }
    }
    return List.copyOf(certificates);
  }

  /** All revocation lists of a file; at least one. Their signatures are not checked here. */
  public static List<X509CRL> revocationLists(Path file) throws IOException {
    return revocationLists(file, TextFile.bytes(file));
  }

  static List<X509CRL> revocationLists(Object origin, byte[] content) throws IOException {
    List<X509CRL> lists = new ArrayList<>();
    for (PemBlock block : blocks(origin, content, "X509 CRL")) {
      try {
        lists.add(new JcaX509CRLConverter().getCRL(as(X509CRLHolder.class, block.parse(), block)));
      } catch (CRLException e) {
        throw block.unusable("is not a valid revocation list: " + e.getMessage());
      }
    }
    return List.copyOf(lists);
  }

  /** The one private key of a file: PKCS#8, PKCS#1 or SEC1, not encrypted. */
  public static PrivateKey privateKey(Path file) throws IOException {
    return privateKey(file, null);
  }

  /** The one private key of a file, which may be encrypted under the passphrase. */
  public static PrivateKey privateKey(Path file, char @Nullable [] passphrase) throws IOException {
    PemBlock block = only(file, "PRIVATE KEY");
    if (block.label().startsWith("OPENSSH")) {
      throw block.unusable("is in OpenSSH's format; convert it with ssh-keygen -p -m PKCS8");
    }
    Object parsed = block.parse();
    if (parsed instanceof PEMEncryptedKeyPair || parsed instanceof PKCS8EncryptedPrivateKeyInfo) {
      parsed = decrypt(block, parsed, passphrase);
    }
    PrivateKeyInfo info =
        parsed instanceof PEMKeyPair pair
            ? pair.getPrivateKeyInfo()
            : as(PrivateKeyInfo.class, parsed, block);
    try {
      return converter().getPrivateKey(info);
    } catch (PEMException e) {
      throw block.unusable("is not an RSA, EC or Ed25519 key that Java can use");
    }
  }

  /** All public keys of a file, in order; at least one. */
  public static List<PublicKey> publicKeys(Path file) throws IOException {
    List<PublicKey> keys = new ArrayList<>();
    for (PemBlock block : blocks(file, "PUBLIC KEY")) {
      keys.add(publicKey(block));
    }
    return List.copyOf(keys);
  }

  private static PublicKey publicKey(PemBlock block) throws IOException {
    SubjectPublicKeyInfo info = as(SubjectPublicKeyInfo.class, block.parse(), block);
    try {
      return converter().getPublicKey(info);
    } catch (PEMException e) {
      throw block.unusable("is not an RSA, EC or Ed25519 key that Java can use");
    }
  }

  /** The one certificate signing request of a file. Its signature is not checked here. */
  public static PKCS10CertificationRequest certificationRequest(Path file) throws IOException {
    PemBlock block = only(file, "CERTIFICATE REQUEST");
    PKCS10CertificationRequest request = as(PKCS10CertificationRequest.class, block.parse(), block);
    TlsLimits.check(block, request.getSubjectPublicKeyInfo());
    return request;
  }

  /** Certificates, public keys, requests and private keys (as PKCS#8) in PEM. */
  public static String encode(Object... items) {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter out = new JcaPEMWriter(text)) {
      for (Object item : items) {
        out.writeObject(item instanceof PrivateKey key ? new JcaPKCS8Generator(key, null) : item);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static Object decrypt(PemBlock block, Object parsed, char @Nullable [] passphrase)
      throws IOException {
    if (passphrase == null) {
      throw block.unusable("is encrypted; give its passphrase, or decrypt it with openssl pkey");
    }
    BouncyCastleProvider provider = new BouncyCastleProvider();
    try {
      if (parsed instanceof PEMEncryptedKeyPair pair) {
        return pair.decryptKeyPair(
            new JcePEMDecryptorProviderBuilder().setProvider(provider).build(passphrase));
      }
      return ((PKCS8EncryptedPrivateKeyInfo) parsed)
          .decryptPrivateKeyInfo(
              new JcePKCSPBEInputDecryptorProviderBuilder()
                  .setProvider(provider)
                  .build(passphrase));
    } catch (IOException | PKCSException e) {
      throw block.unusable("does not open with this passphrase");
    }
  }

  /** Java's TLS picks a key by the algorithm name EC, where BouncyCastle would say ECDSA. */
  private static JcaPEMKeyConverter converter() {
    return new JcaPEMKeyConverter().setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC");
  }

  private static <T> T as(Class<T> type, Object parsed, PemBlock block) throws IOException {
    if (!type.isInstance(parsed)) {
      throw block.unusable("is of a kind that cannot be used here");
    }
    return type.cast(parsed);
  }

  private static PemBlock only(Path file, String kind) throws IOException {
    List<PemBlock> blocks = blocks(file, kind);
    if (blocks.size() > 1) {
      throw blocks.get(1).unusable("is the second of its kind; keep only the one to use");
    }
    return blocks.get(0);
  }

  private static List<PemBlock> blocks(Path file, String kind) throws IOException {
    return blocks(file, TextFile.bytes(file), kind);
  }

  private static List<PemBlock> blocks(Object file, byte[] content, String kind)
      throws IOException {
    List<PemBlock> all = PemBlock.split(file, content, kind);
    List<PemBlock> wanted = all.stream().filter(block -> block.label().endsWith(kind)).toList();
    if (wanted.isEmpty()) {
      List<String> found = all.stream().map(PemBlock::label).distinct().toList();
      throw new IOException(
          "%s has no %s block%s"
              .formatted(file, kind, found.isEmpty() ? "" : ", only " + String.join(", ", found)));
    }
    return wanted;
  }
}

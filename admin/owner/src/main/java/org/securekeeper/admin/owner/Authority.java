package org.securekeeper.admin.owner;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1Encoding;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** A certificate authority with a P-256 key. */
public final class Authority {
  /** RFC 5280's "no end". Clients and policies name a CA by its bytes, so it must not change. */
  private static final Instant NO_END = Instant.parse("9999-12-31T23:59:59Z");

  /** Certificates start this early, for peers whose clocks run behind. */
  private static final Duration CLOCK_SKEW = Duration.ofDays(1);

  private final Secret key;
  private final String certificate;

  Authority(Secret key, String certificateBase64) {
    this.key = key;
    this.certificate = certificateBase64;
  }

  public static Authority create(String name) {
    KeyPair pair = newKeyPair();
    X500Principal subject = subject(name);
    try {
      X509v3CertificateBuilder draft =
          draft(subject, subject, pair.getPublic(), Instant.EPOCH, NO_END)
              .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
              .addExtension(
                  Extension.keyUsage,
                  true,
                  new KeyUsage(
                      KeyUsage.keyCertSign | KeyUsage.cRLSign | KeyUsage.digitalSignature));
      String certificate = Certificates.toBase64(sign(draft, pair.getPrivate()));
      return new Authority(new Secret(pair.getPrivate().getEncoded()), certificate);
    } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
      throw new IllegalStateException("cannot make a CA", e);
    }
  }

  public static KeyPair newKeyPair() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK has no P-256", e);
    }
  }

  /** The subject of the certificates that are issued to {@code name}. */
  public static X500Principal subject(String name) {
    try {
      // Given as a string, a name that starts with '#' or '\' would be read as an escape.
      return new X500Principal(
          new X500NameBuilder()
              .addRDN(BCStyle.CN, new DERUTF8String(name))
              .build()
              .getEncoded(ASN1Encoding.DER));
    } catch (IOException e) {
      throw new IllegalStateException("cannot encode a name", e);
    }
  }

  public X509Certificate certificate() {
    return Certificates.fromBase64(certificate);
  }

  public X509Certificate issueClient(String name, PublicKey key, Instant notAfter) {
    return issue(
        subject(name),
        key,
        Instant.now(),
        notAfter,
        KeyPurposeId.id_kp_clientAuth,
        List.of(),
        List.of());
  }

  X509Certificate issueOwner(PublicKey key, Instant notAfter) {
    X500Principal owner = new X500Principal(OwnerClient.SUBJECT);
    return issue(
        owner, key, Instant.now(), notAfter, KeyPurposeId.id_kp_clientAuth, List.of(), List.of());
  }

  public X509Certificate issueServer(
      String name, PublicKey key, List<String> hosts, Instant notAfter) {
    return issueServer(name, key, hosts, Instant.now(), notAfter, List.of());
  }

  X509Certificate issueServer(
      String name,
      PublicKey key,
      List<String> hosts,
      Instant now,
      Instant notAfter,
      List<Extension> extensions) {
    return issue(
        subject(name), key, now, notAfter, KeyPurposeId.id_kp_serverAuth, hosts, extensions);
  }

  Secret key() {
    return key;
  }

  String certificateBase64() {
    return certificate;
  }

  PrivateKey privateKey() {
    try {
      return KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(key.reveal()));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("a stored key does not parse", e);
    }
  }

  private X509Certificate issue(
      X500Principal subject,
      PublicKey subjectKey,
      Instant now,
      Instant notAfter,
      KeyPurposeId purpose,
      List<String> hosts,
      List<Extension> extensions) {
    X509Certificate issuer = certificate();
    Instant notBefore = (notAfter.isBefore(now) ? notAfter : now).minus(CLOCK_SKEW);
    try {
      X509v3CertificateBuilder draft =
          draft(issuer.getSubjectX500Principal(), subject, subjectKey, notBefore, notAfter)
              .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
              .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
              .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purpose))
              .addExtension(
                  Extension.authorityKeyIdentifier,
                  false,
                  new JcaX509ExtensionUtils().createAuthorityKeyIdentifier(issuer.getPublicKey()));
      if (!hosts.isEmpty()) {
        GeneralName[] names = hosts.stream().map(Authority::hostName).toArray(GeneralName[]::new);
        draft.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
      }
      for (Extension extension : extensions) {
        draft.addExtension(extension);
      }
      return sign(draft, privateKey());
    } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
      throw new IllegalStateException("cannot issue a certificate", e);
    }
  }

  private static GeneralName hostName(String host) {
    return new GeneralName(
        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }

  private static X509v3CertificateBuilder draft(
      X500Principal issuer, X500Principal subject, PublicKey key, Instant start, Instant end)
      throws IOException, GeneralSecurityException {
    BigInteger serial = new BigInteger(1, Secret.randomBytes(16)).setBit(126).clearBit(127);
    return new JcaX509v3CertificateBuilder(
            issuer, serial, Date.from(start), Date.from(end), subject, key)
        .addExtension(
            Extension.subjectKeyIdentifier,
            false,
            new JcaX509ExtensionUtils().createSubjectKeyIdentifier(key));
  }

  private static X509Certificate sign(X509v3CertificateBuilder draft, PrivateKey key)
      throws IOException, OperatorCreationException {
    return Certificates.parse(
        draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key)).getEncoded());
  }
}

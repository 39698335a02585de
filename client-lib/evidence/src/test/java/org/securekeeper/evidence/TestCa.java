package org.securekeeper.evidence;

import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.CRLNumber;
import org.bouncycastle.asn1.x509.CRLReason;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that lives for one test run. */
@SuppressWarnings("TimeInStaticInitializer") // A test run is much shorter than a day.
public record TestCa(KeyPair keys, X509Certificate certificate) {
  public static final Instant YESTERDAY = Instant.now().minus(Duration.ofDays(1));
  public static final Instant TOMORROW = Instant.now().plus(Duration.ofDays(1));

  private static final Instant LAST_WEEK = Instant.now().minus(Duration.ofDays(7));
  private static final AtomicLong SERIAL = new AtomicLong();

  public static TestCa root(String name, Extension... more) throws Exception {
    KeyPair keys = ecKeys("secp256r1");
    X500Principal self = new X500Principal("CN=" + name);
    Extension[] all = Stream.concat(Stream.of(isCa()), Stream.of(more)).toArray(Extension[]::new);
    return new TestCa(keys, sign(keys, self, name, keys.getPublic(), TOMORROW, all));
  }

  public static KeyPair ecKeys(String curve) throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec(curve));
    return generator.generateKeyPair();
  }

  public TestCa intermediate(String name) throws Exception {
    KeyPair child = ecKeys("secp256r1");
    return new TestCa(child, issue(name, child.getPublic(), TOMORROW, isCa()));
  }

  public X509Certificate issue(String name, PublicKey key, Instant until, Extension... extensions)
      throws Exception {
    return sign(keys, certificate.getSubjectX500Principal(), name, key, until, extensions);
  }

  byte[] crl(Instant until, X509Certificate... revoked) throws Exception {
    X509v2CRLBuilder list = new JcaX509v2CRLBuilder(certificate, Date.from(LAST_WEEK));
    list.setNextUpdate(Date.from(until));
    list.addExtension(Extension.cRLNumber, false, new CRLNumber(BigInteger.ONE));
    for (X509Certificate each : revoked) {
      list.addCRLEntry(each.getSerialNumber(), Date.from(LAST_WEEK), CRLReason.keyCompromise);
    }
    return list.build(signer(keys)).getEncoded();
  }

  static ContentSigner signer(KeyPair keys) throws Exception {
    return new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate());
  }

  private static Extension isCa() throws Exception {
    return Extension.create(Extension.basicConstraints, true, new BasicConstraints(true));
  }

  private static X509Certificate sign(
      KeyPair by,
      X500Principal issuer,
      String name,
      PublicKey key,
      Instant until,
      Extension... extensions)
      throws Exception {
    X509v3CertificateBuilder builder =
        new JcaX509v3CertificateBuilder(
            issuer,
            BigInteger.valueOf(SERIAL.incrementAndGet()),
            Date.from(LAST_WEEK),
            Date.from(until),
            new X500Principal("CN=" + name),
            key);
    if (extensions.length == 0) {
      builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(false));
    }
    for (Extension extension : extensions) {
      builder.addExtension(extension);
    }
    return new JcaX509CertificateConverter().getCertificate(builder.build(signer(by)));
  }
}

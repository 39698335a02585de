package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.bouncycastle.util.Arrays.concatenate;
import static org.junit.jupiter.api.Named.named;
import static org.securekeeper.evidence.TestCa.TOMORROW;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPrivateKey;
import java.util.Arrays;
import java.util.Date;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.cert.jcajce.JcaX509v1CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaMiscPEMGenerator;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.bouncycastle.openssl.jcajce.JcePEMEncryptorBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemObjectGenerator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PemTest {
  private static final X500Principal NAME = new X500Principal("CN=leaf");
  private static TestCa ca;
  private static KeyPair ec;
  private static KeyPair rsa;
  private static X509Certificate leaf;

  @TempDir Path folder;

  @BeforeAll
  static void makeKeys() throws Exception {
    ca = TestCa.root("Test CA");
    ec = TestCa.ecKeys("secp256r1");
    rsa = rsaKeys(2048);
    leaf = ca.issue("leaf", rsa.getPublic(), TOMORROW);
  }

  static Stream<Named<Function<String, byte[]>>> savings() {
    return Stream.of(
        named("as written", text -> text.getBytes(UTF_8)),
        named("CRLF", text -> text.replace("\n", "\r\n").getBytes(UTF_8)),
        named("CR", text -> text.replace("\n", "\r").getBytes(UTF_8)),
        named("BOMs", text -> text.replace("-----BEGIN", "\uFEFF-----BEGIN").getBytes(UTF_8)),
        named("UTF-16", text -> text.getBytes(UTF_16)),
        named("PowerShell", text -> ("\uFEFF" + text).getBytes(UTF_16LE)),
        named("text", text -> text.replace("-----BEGIN", "0: für\n-----BEGIN").getBytes(UTF_8)),
        named("indented", text -> text.indent(4).replace("\n", " \n").getBytes(UTF_8)),
        named("joined", text -> text.replace("-\n-", "--").strip().getBytes(UTF_8)),
        named("one line", text -> text.replace("\n", " ").getBytes(UTF_8)),
        named("escaped", text -> text.replace("\n", "\\n").getBytes(UTF_8)));
  }

  @ParameterizedTest
  @MethodSource("savings")
  void findsCertificatesAndAKeyInOneFile(Function<String, byte[]> save) throws IOException {
    Path file = file(save.apply(Pem.encode(leaf, rsa.getPrivate(), ca.certificate())));
    assertThat(Pem.certificates(file)).containsExactly(leaf, ca.certificate());
    assertThat(Pem.privateKey(file)).isEqualTo(rsa.getPrivate());
  }

  @Test
  void readsBareDer() throws Exception {
    assertThat(Pem.certificates(file(leaf.getEncoded()))).containsExactly(leaf);
    assertThat(Pem.privateKey(file(ec.getPrivate().getEncoded()))).isEqualTo(ec.getPrivate());
  }

  @Test
  void everyByteCountsOrTheFileIsRefused() throws Exception {
    byte[] first = leaf.getEncoded();
    byte[] second = ca.certificate().getEncoded();
    byte[] text = Pem.encode(leaf).getBytes(UTF_8);
    assertThat(Pem.certificates(file(concatenate(first, second))))
        .containsExactly(leaf, ca.certificate());
    assertThat(Pem.revocationLists(file(concatenate(list(1), list(2)))))
        .extracting(list -> list.getRevokedCertificates().iterator().next().getSerialNumber())
        .containsExactly(BigInteger.ONE, BigInteger.TWO);

    assertUnusable(concatenate(first, Arrays.copyOf(second, 99)), "from byte " + first.length);
    assertUnusable(concatenate(first, list(1)), "from byte " + first.length);
    assertUnusable(concatenate(second, text), "mixes PEM with");
    assertUnusable(concatenate(text, second), "mixes PEM with");
    assertUnusable(concatenate(Pem.encode(leaf).getBytes(UTF_16), text), "mixes PEM with");
    assertUnusable(Pem.encode(leaf, leaf).substring(40), "has no BEGIN line");
    assertUnusable(Pem.encode(leaf) + pem(new PemObject("PKCS7", second)), "PKCS7 block");
    Path oneBlock = file(pem(new PemObject("X509 CRL", concatenate(list(1), list(2)))));
    assertThatIOException()
        .isThrownBy(() -> Pem.revocationLists(oneBlock))
        .withMessageContaining("bytes after its end");
    Path keys = file(concatenate(ec.getPrivate().getEncoded(), rsa.getPrivate().getEncoded()));
    assertThatIOException().isThrownBy(() -> Pem.privateKey(keys)).withMessageContaining("second");
  }

  private static byte[] list(long serial) throws Exception {
    return new JcaX509v2CRLBuilder(NAME, Date.from(TOMORROW))
        .addCRLEntry(BigInteger.valueOf(serial), Date.from(TOMORROW), 1)
        .build(TestCa.signer(ec))
        .getEncoded();
  }

  @Test
  void readsPkcs1() throws IOException {
    String text = pem(new JcaMiscPEMGenerator(rsa.getPrivate()));
    assertThat(text).startsWith("-----BEGIN RSA PRIVATE KEY-----");
    assertThat(Pem.privateKey(file(text))).isEqualTo(rsa.getPrivate());
  }

  @Test
  void readsSec1BehindItsParameters() throws IOException {
    BigInteger secret = ((ECPrivateKey) ec.getPrivate()).getS();
    var sec1 =
        new org.bouncycastle.asn1.sec.ECPrivateKey(256, secret, SECObjectIdentifiers.secp256r1);
    String text =
        pem(new PemObject("EC PARAMETERS", SECObjectIdentifiers.secp256r1.getEncoded()))
            + pem(new PemObject("EC PRIVATE KEY", sec1.getEncoded()));
    ECPrivateKey key = (ECPrivateKey) Pem.privateKey(file(text));
    assertThat(key.getS()).isEqualTo(secret);
    assertThat(key.getAlgorithm()).isEqualTo("EC");
  }

  @Test
  void readsEd25519AndRequests() throws Exception {
    KeyPair keys = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    PKCS10CertificationRequest request =
        new JcaPKCS10CertificationRequestBuilder(NAME, ec.getPublic()).build(TestCa.signer(ec));
    String text = Pem.encode(keys.getPrivate(), keys.getPublic(), request);
    Path file = file(text.replace("CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST"));
    assertThat(Pem.privateKey(file)).isEqualTo(keys.getPrivate());
    assertThat(Pem.publicKeys(file)).containsExactly(keys.getPublic());
    assertThat(Pem.certificationRequest(file)).isEqualTo(request);
  }

  @Test
  void opensEncryptedKeysWithTheRightPassphraseOnly() throws Exception {
    char[] passphrase = "pass phrase".toCharArray();
    BouncyCastleProvider provider = new BouncyCastleProvider();
    var pkcs8 = new JceOpenSSLPKCS8EncryptorBuilder(PKCS8Generator.AES_256_CBC);
    var legacy = new JcePEMEncryptorBuilder("AES-128-CBC").setProvider(provider).build(passphrase);
    for (PemObjectGenerator form :
        new PemObjectGenerator[] {
          new JcaPKCS8Generator(
              rsa.getPrivate(), pkcs8.setProvider(provider).setPassword(passphrase).build()),
          new JcaMiscPEMGenerator(rsa.getPrivate(), legacy)
        }) {
      Path file = file(pem(form));
      assertThat(Pem.privateKey(file, passphrase)).isEqualTo(rsa.getPrivate());
      assertThatIOException()
          .isThrownBy(() -> Pem.privateKey(file))
          .withMessageContaining("is encrypted");
      assertThatIOException()
          .isThrownBy(() -> Pem.privateKey(file, "other".toCharArray()))
          .withMessageContaining("does not open with this passphrase");
    }
  }

  @Test
  void saysWhyACertificateCannotBeUsed() throws Exception {
    X509Certificate issuer = ca.certificate();
    Date end = Date.from(TOMORROW);
    var v1 =
        new JcaX509v1CertificateBuilder(
            issuer.getSubjectX500Principal(), BigInteger.ONE, end, end, NAME, ec.getPublic());
    assertUnusable(
        "\n\n" + Pem.encode(v1.build(TestCa.signer(ec))), "line 3", "X.509 v1", "CN=leaf");
    var v3 =
        new JcaX509v3CertificateBuilder(issuer, BigInteger.ONE, end, end, NAME, ec.getPublic());
    var sha1 = new JcaContentSignerBuilder("SHA1withECDSA").build(ec.getPrivate());
    assertUnusable(Pem.encode(v3.build(sha1)), "SHA1", "SHA-256");
    assertUnusable(Pem.encode(ca.issue("a", rsaKeys(1024).getPublic(), TOMORROW)), "1024 bits");
    v3.setSubjectUniqueID(new boolean[] {true});
    assertUnusable(Pem.encode(v3.build(TestCa.signer(ec))), "subjectUniqueID");
  }

  @Test
  void saysWhyAFileCannotBeUsed() throws Exception {
    String good = Pem.encode(leaf);
    assertUnusable("", "has no CERTIFICATE block");
    assertUnusable(Pem.encode(ec.getPrivate()), "only PRIVATE KEY");
    assertUnusable(good.substring(0, 200) + "\n" + good, "line 1", "has no END line");
    assertUnusable(good.replaceFirst("\n.{64}\n", "\n"), "is damaged");
    assertUnusable("0 is no DER", "neither PEM nor");
    assertUnusable("x".repeat(TextFile.MAX_BYTES + 1), "larger than 4 MiB");
    Path two = file(Pem.encode(ec.getPrivate(), rsa.getPrivate()));
    assertThatIOException().isThrownBy(() -> Pem.privateKey(two)).withMessageContaining("second");
  }

  private void assertUnusable(String text, String... words) throws IOException {
    assertUnusable(text.getBytes(UTF_8), words);
  }

  private void assertUnusable(byte[] content, String... words) throws IOException {
    Path file = file(content);
    assertThatIOException()
        .isThrownBy(() -> Pem.certificates(file))
        .withMessageStartingWith(file.toString())
        .withMessageContainingAll(words);
  }

  private Path file(String text) throws IOException {
    return file(text.getBytes(UTF_8));
  }

  private Path file(byte[] content) throws IOException {
    return Files.write(folder.resolve("my file.pem"), content);
  }

  private static String pem(PemObjectGenerator object) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter out = new JcaPEMWriter(text)) {
      out.writeObject(object);
    }
    return text.toString();
  }

  private static KeyPair rsaKeys(int bits) throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(bits);
    return generator.generateKeyPair();
  }
}

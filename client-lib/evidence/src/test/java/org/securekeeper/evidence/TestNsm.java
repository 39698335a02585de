package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.Arrays;

/** Makes documents as a Nitro Secure Module does, under a test root. Tests spoil a field. */
public final class TestNsm {
  public static final String INSTANCE = "i-0123456789abcdef0";

  public final TestCa root = certify(null, "root", "secp384r1", true, days(-30), days(30));
  public final Map<Integer, byte[]> pcrs = new TreeMap<>();
  public TestCa zone = certify(root, "zone", "secp384r1", true, days(-20), days(20));
  public Instant made = Instant.now();
  public Duration leafBegins = Duration.ofSeconds(-3);
  public String leafCurve = "secp384r1";
  public int algorithm = -35;
  public Consumer<Map<String, Object>> beforeSigning = payload -> {};
  public Consumer<Map<String, Object>> afterSigning = payload -> {};

  /** With these as PCR0 to PCR2. */
  public TestNsm(List<byte[]> image) throws Exception {
    for (int index = 0; index < 16; index++) {
      pcrs.put(index, index < image.size() ? image.get(index) : new byte[48]);
    }
    byte[] extended = Arrays.concatenate(new byte[48], INSTANCE.getBytes(US_ASCII));
    pcrs.put(4, MessageDigest.getInstance("SHA-384").digest(extended));
  }

  public byte[] document(byte[] userData) throws Exception {
    Instant begin = made.plus(leafBegins);
    TestCa leaf = certify(zone, "enclave", leafCurve, false, begin, begin.plusSeconds(3 * 3600));
    Map<String, Object> payload = new LinkedHashMap<>();
    payload.put("module_id", INSTANCE + "-enc0123456789abcdef");
    payload.put("digest", "SHA384");
    payload.put("timestamp", made.toEpochMilli());
    payload.put("pcrs", pcrs);
    payload.put("certificate", leaf.certificate().getEncoded());
    payload.put(
        "cabundle", List.of(root.certificate().getEncoded(), zone.certificate().getEncoded()));
    payload.put("public_key", null);
    payload.put("user_data", userData);
    payload.put("nonce", null);
    beforeSigning.accept(payload);

    byte[] header = cbor(Map.of(1, algorithm));
    Signature signature = Signature.getInstance("SHA384withECDSAinP1363Format");
    signature.initSign(leaf.keys().getPrivate());
    signature.update(cbor(List.of("Signature1", header, new byte[0], indefinite(payload))));
    afterSigning.accept(payload);
    return cbor(List.of(header, Map.of(), indefinite(payload), signature.sign()));
  }

  /** Of numbers, bytes, ASCII, lists, maps and null. */
  public static byte[] cbor(Object value) {
    List<byte[]> parts = new ArrayList<>();
    if (value instanceof Number number) {
      long whole = number.longValue();
      return whole < 0 ? head(1, ~whole) : head(0, whole);
    } else if (value instanceof byte[] bytes) {
      return Arrays.concatenate(head(2, bytes.length), bytes);
    } else if (value instanceof String text) {
      return Arrays.concatenate(head(3, text.length()), text.getBytes(US_ASCII));
    } else if (value instanceof List<?> list) {
      parts.add(head(4, list.size()));
      list.forEach(item -> parts.add(cbor(item)));
    } else if (value instanceof Map<?, ?> map) {
      parts.add(head(5, map.size()));
      map.forEach((key, item) -> parts.add(Arrays.concatenate(cbor(key), cbor(item))));
    } else {
      parts.add(head(7, 22));
    }
    return Arrays.concatenate(parts.toArray(byte[][]::new));
  }

  /** Signs itself if it has no issuer. */
  static TestCa certify(
      TestCa issuer, String name, String curve, boolean isCa, Instant begin, Instant end)
      throws Exception {
    KeyPair keys = TestCa.ecKeys(curve);
    X500Principal subject = new X500Principal("CN=" + name);
    var builder =
        new JcaX509v3CertificateBuilder(
                issuer == null ? subject : issuer.certificate().getSubjectX500Principal(),
                BigInteger.ONE,
                Date.from(begin),
                Date.from(end),
                subject,
                keys.getPublic())
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(isCa));
    KeyPair by = issuer == null ? keys : issuer.keys();
    X509Certificate certificate =
        new JcaX509CertificateConverter()
            .getCertificate(
                builder.build(
                    new JcaContentSignerBuilder("SHA384withECDSA").build(by.getPrivate())));
    return new TestCa(keys, certificate);
  }

  static Instant days(int count) {
    return Instant.now().plus(Duration.ofDays(count));
  }

  /** As recent modules write the payload. */
  private static byte[] indefinite(Map<String, Object> map) {
    byte[] bytes = Arrays.append(cbor(map), (byte) 0xff);
    bytes[0] = (byte) 0xbf;
    return bytes;
  }

  private static byte[] head(int major, long value) {
    if (value < 24) {
      return new byte[] {(byte) (major << 5 | (int) value)};
    }
    int size = value < 1 << 8 ? 0 : value < 1 << 16 ? 1 : value < 1L << 32 ? 2 : 3;
    byte[] whole = ByteBuffer.allocate(8).putLong(value).array();
    return Arrays.prepend(
        Arrays.copyOfRange(whole, 8 - (1 << size), 8), (byte) (major << 5 | (24 + size)));
  }
}

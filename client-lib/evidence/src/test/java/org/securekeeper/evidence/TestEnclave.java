package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.util.HexFormat;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.crypto.hpke.HPKE;
import org.bouncycastle.jcajce.provider.digest.SHA256;
import org.bouncycastle.util.Arrays;
import org.securekeeper.base.FieldWriter;

/** Makes evidence as docs/formats.md describes it. Tests change a field to spoil it. */
public final class TestEnclave {
  public static final String MEASUREMENT = "5e".repeat(32);

  public String measurement = MEASUREMENT;
  public byte[] ownerKey = filled(1);
  public KeyPair tls = TestCa.ecKeys("secp256r1");
  public byte[] nonce = filled(2);

  /** Null if the host withholds it. */
  public byte[] hybridKey = newHybridKey();

  public TestEnclave() throws Exception {}

  public static byte[] raw(PublicKey key) {
    return SubjectPublicKeyInfo.getInstance(key.getEncoded()).getPublicKeyData().getBytes();
  }

  static byte[] filled(int value) {
    byte[] bytes = new byte[32];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }

  private static byte[] newHybridKey() {
    HPKE hpke =
        new HPKE(HPKE.mode_base, HPKE.kem_X_WING, HPKE.kdf_HKDF_SHA256, HPKE.aead_AES_GCM256);
    return hpke.serializePublicKey(hpke.generatePrivateKey().getPublic());
  }

  /** As a replica sends it to its owner. */
  public byte[] softwareEvidence() throws Exception {
    return withHybridKey(withoutHybridKey());
  }

  public byte[] withoutHybridKey() throws Exception {
    return encode(1, unsignedProof());
  }

  public byte[] withHybridKey(byte[] head) throws Exception {
    return new FieldWriter().raw(head).bytes(hybridKey).toBytes();
  }

  /** The extension of a server certificate, with {@code software} evidence. */
  public Extension extension() throws Exception {
    return extension(encode(1, unsignedProof()));
  }

  /** Hardware evidence, quoted by that machine. */
  public byte[] evidence(TestPlatform platform) throws Exception {
    return encode(3, platform.quote(measurement, reportData()));
  }

  public static Extension extension(byte[] evidence) throws Exception {
    return Extension.create(
        new ASN1ObjectIdentifier(Evidence.CERTIFICATE_EXTENSION),
        false,
        new DEROctetString(evidence));
  }

  byte[] reportData() throws Exception {
    return MessageDigest.getInstance("SHA-512").digest(claims());
  }

  byte[] unsignedProof() throws Exception {
    return Arrays.concatenate(HexFormat.of().parseHex(measurement), reportData());
  }

  byte[] encode(int kind, byte[] proof) {
    byte[] claims = claims();
    return ByteBuffer.allocate(12 + claims.length + proof.length)
        .putInt(claims.length)
        .put(claims)
        .putInt(kind)
        .putInt(proof.length)
        .put(proof)
        .array();
  }

  private byte[] claims() {
    return Arrays.concatenate(
        new byte[][] {
          "SKC1".getBytes(US_ASCII),
          ownerKey,
          nonce,
          new SHA256.Digest().digest(hybridKey),
          raw(tls.getPublic())
        });
  }
}

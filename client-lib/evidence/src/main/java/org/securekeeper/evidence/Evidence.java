package org.securekeeper.evidence;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Optional;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.crypto.digests.SHA512Digest;
import org.bouncycastle.jcajce.provider.digest.SHA256;
import org.securekeeper.base.FieldReader;

/**
 * What an enclave says about itself, parsed but not yet believed. Its keys can be had only from the
 * {@link VerifiedEvidence} that an {@link EvidenceVerifier} makes of it.
 */
public final class Evidence {
  /** The extension of a server certificate whose value is the evidence, as an OCTET STRING. */
  public static final String CERTIFICATE_EXTENSION =
      "1.2.840.113556.1.8000.2554.41203.9182.52740.19377.40221.7731946.10284113";

  /** A quote or a document with its certificate chain takes about 5 KiB. */
  public static final int MAX_BYTES = 64 * 1024;

  private static final int REPORT_DATA_BYTES = 64;
  private static final byte[] MAGIC = "SKC1".getBytes(StandardCharsets.US_ASCII);
  private static final int OWNER_KEY_AT = MAGIC.length;
  private static final int NONCE_AT = OWNER_KEY_AT + 32;
  private static final int HYBRID_HASH_AT = NONCE_AT + 32;
  private static final int TLS_KEY_AT = HYBRID_HASH_AT + 32;
  private static final int CLAIMS_BYTES = TLS_KEY_AT + 65;

  private static final int HYBRID_KEY_BYTES = 1216;

  /** Where evidence comes from. Only {@link #SGX} and {@link #NITRO} prove anything. */
  public enum Kind {
    SOFTWARE("software"),
    SGX_SIM("sgx-sim"),
    SGX("sgx"),
    NITRO("nitro"),
    NITRO_SIM("nitro-sim");

    private final String backend;

    Kind(String backend) {
      this.backend = backend;
    }

    /** The backend's name, as {@code securekeeper.backend} spells it. */
    public String backend() {
      return backend;
    }

    boolean isSigned() {
      return this == SGX || this == NITRO;
    }
  }

  private final byte[] encoded;
  private final byte[] claims;
  private final Kind kind;
  private final byte[] proof;

  /** Empty in a certificate. The claims hold its SHA-256. */
  private final byte[] hybridKey;

  private Evidence(byte[] encoded, byte[] claims, Kind kind, byte[] proof, byte[] hybridKey) {
    this.hybridKey = hybridKey;
    this.encoded = encoded;
    this.claims = claims;
    this.kind = kind;
    this.proof = proof;
  }

  /** Parses the output of the enclave's {@code ATTEST} call. */
  public static Evidence parse(byte[] encoded) throws EvidenceRefusedException {
    if (encoded.length > MAX_BYTES) {
      throw malformed("it is longer than " + MAX_BYTES + " bytes");
    }
    byte[] copy = encoded.clone();
    FieldReader in = new FieldReader(copy);
    try {
      byte[] claims = in.bytes();
      Kind kind = kind(in.i32());
      byte[] proof = in.bytes();
      boolean hybrid = in.remaining() > 0;
      byte[] hybridKey = hybrid ? in.bytes() : new byte[0];
      in.end();
      if (hybrid && hybridKey.length != HYBRID_KEY_BYTES) {
        throw malformed("its hybrid key has the wrong length");
      }
      if (claims.length != CLAIMS_BYTES
          || !Arrays.equals(claims, 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
        throw malformed("its claims are of an unknown version");
      }
      if (!kind.isSigned()
          && proof.length != UnsignedValidator.MEASUREMENT_BYTES + REPORT_DATA_BYTES) {
        throw malformed("its proof has the wrong length");
      }
      return new Evidence(copy, claims, kind, proof, hybridKey);
    } catch (ProtocolException e) {
      throw malformed(String.valueOf(e.getMessage()));
    }
  }

  /** Reads the evidence that a replica's certificate carries. */
  public static Evidence from(X509Certificate certificate) throws EvidenceRefusedException {
    byte[] extension = certificate.getExtensionValue(CERTIFICATE_EXTENSION);
    if (extension == null) {
      throw new EvidenceRefusedException(
          Check.FORMAT,
          "the certificate carries no evidence, so it is not a SecureKeeper replica's");
    }
    try {
      return parse(
          ASN1OctetString.getInstance(JcaX509ExtensionUtils.parseExtensionValue(extension))
              .getOctets());
    } catch (IOException | IllegalArgumentException e) {
      throw malformed("the certificate's extension is not an OCTET STRING");
    }
  }

  public Kind kind() {
    return kind;
  }

  /** The challenge that this evidence claims to answer. */
  public byte[] nonce() {
    return Arrays.copyOfRange(claims, NONCE_AT, HYBRID_HASH_AT);
  }

  public byte[] encoded() {
    return encoded.clone();
  }

  /** Without the hybrid key, which no client needs. */
  public byte[] forCertificate() {
    return Arrays.copyOf(encoded, 3 * Integer.BYTES + claims.length + proof.length);
  }

  /** Whether it claims this owner key. Only an {@link EvidenceVerifier} says if that is true. */
  public boolean obeys(byte[] key) {
    return Arrays.equals(ownerKey(), key);
  }

  byte[] ownerKey() {
    return Arrays.copyOfRange(claims, OWNER_KEY_AT, NONCE_AT);
  }

  Optional<byte[]> hybridKey() {
    return hybridKey.length > 0 ? Optional.of(hybridKey.clone()) : Optional.empty();
  }

  /** Whether the claims name the hybrid key, if there is one. */
  boolean bindsHybridKey() {
    byte[] claimed = Arrays.copyOfRange(claims, HYBRID_HASH_AT, TLS_KEY_AT);
    return hybridKey.length == 0 || Arrays.equals(claimed, new SHA256.Digest().digest(hybridKey));
  }

  byte[] tlsKey() {
    return Arrays.copyOfRange(claims, TLS_KEY_AT, CLAIMS_BYTES);
  }

  byte[] proof() {
    return proof.clone();
  }

  /** The report data that a proof must hold if it is about these claims. */
  byte[] reportData() {
    SHA512Digest digest = new SHA512Digest();
    digest.update(claims, 0, claims.length);
    byte[] out = new byte[REPORT_DATA_BYTES];
    digest.doFinal(out, 0);
    return out;
  }

  private static Kind kind(int number) throws EvidenceRefusedException {
    return switch (number) {
      case 1 -> Kind.SOFTWARE;
      case 2 -> Kind.SGX_SIM;
      case 3 -> Kind.SGX;
      case 4 -> Kind.NITRO;
      case 5 -> Kind.NITRO_SIM;
      default -> throw malformed("its kind, " + number + ", is unknown");
    };
  }

  private static EvidenceRefusedException malformed(String why) {
    return new EvidenceRefusedException(Check.FORMAT, "the evidence does not parse: " + why);
  }
}

package org.securekeeper.admin.owner;

import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.hpke.HPKE;
import org.bouncycastle.crypto.hpke.HPKEContextWithEncapsulation;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.VerifiedEvidence;

/** Makes the grant and the bundle of docs/formats.md, for verified evidence only. */
final class Grants {
  /** The core's {@code bundle.rs} reads it. A new format is a new {@link Protocol#VERSION} too. */
  private static final int FORMAT = 4;

  private Grants() {}

  static byte[] make(
      OwnerState state,
      Roster.Replica replica,
      VerifiedEvidence enclave,
      OwnerKey signer,
      Instant now)
      throws IOException {
    byte[] key = enclave.hybridKey().orElseThrow();
    HPKE hpke =
        new HPKE(
            HPKE.mode_base, HPKE.kem_MLKEM768_X25519, HPKE.kdf_HKDF_SHA256, HPKE.aead_AES_GCM256);
    byte[] bundle = bundle(state, replica, enclave, now);
    byte[] enc;
    byte[] ciphertext;
    try {
      HPKEContextWithEncapsulation sender =
          hpke.setupBaseS(hpke.deserializePublicKey(key), OwnerKey.grantContext());
      enc = sender.getEncapsulation();
      ciphertext = sender.seal(enclave.reportData(), bundle);
    } catch (InvalidCipherTextException | IllegalStateException | IllegalArgumentException e) {
      throw new IOException("nothing can be encrypted to the evidence's HPKE key", e);
    }
    byte[] signed =
        new FieldWriter()
            .raw(enclave.reportData())
            .raw(state.clusterId())
            .raw(enc)
            .raw(ciphertext)
            .toBytes();
    return new FieldWriter()
        .bytes(state.clusterId())
        .bytes(enc)
        .bytes(ciphertext)
        .bytes(signer.signGrant(signed))
        .toBytes();
  }

  private static byte[] bundle(
      OwnerState state, Roster.Replica replica, VerifiedEvidence enclave, Instant now)
      throws IOException {
    Instant notAfter = now.plus(state.certificateLifetime());
    Extension evidence =
        Extension.create(
            new ASN1ObjectIdentifier(Evidence.CERTIFICATE_EXTENSION),
            false,
            new DEROctetString(enclave.evidence().forCertificate()));
    // The server CA signs nowhere else: a client that trusts it is talking to an attested key.
    X509Certificate certificate =
        state
            .serverCa()
            .issueServer(
                replica.name(),
                enclave.tlsKey(),
                replica.hosts(),
                now,
                notAfter,
                List.of(evidence));
    FieldWriter out = new FieldWriter().i32(FORMAT);
    out.i32(state.requiresTls13() ? 1 : 0)
        .bytes(
            state.ledger().mode() == LedgerSetting.Mode.OFF
                ? new byte[0]
                : state.ledger().encoded())
        .i64(state.serial())
        .i64(now.getEpochSecond())
        .i64(notAfter.getEpochSecond())
        .bytes(state.keyset().encode())
        .list(List.of(Certificates.der(certificate)), FieldWriter::bytes);
    state.clients().encode(out, now);
    return out.list(state.authSchemes(), FieldWriter::string)
        .bytes(state.clients().underBothCas(state.policy()).encode())
        .toBytes();
  }
}

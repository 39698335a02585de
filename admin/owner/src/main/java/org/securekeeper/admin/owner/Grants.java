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
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.VerifiedEvidence;

/** Makes the grant and the bundle of docs/enclave-interface.md, for verified evidence only. */
final class Grants {
  private Grants() {}

  /** The lowest format that can say the owner's settings, so that older enclaves take it. */
  static int format(OwnerState state) {
    if (state.ledger().mode() != LedgerSetting.Mode.OFF) {
      return 3;
    }
    Policy policy = state.policy();
    return state.requiresTls13() || !policy.audit().isEmpty() || !policy.cover().isEmpty() ? 2 : 1;
  }

  static byte[] make(
      OwnerState state,
      Roster.Replica replica,
      VerifiedEvidence enclave,
      OwnerKey signer,
      Instant now)
      throws IOException {
    short kem = enclave.hybridKey().isPresent() ? HPKE.kem_MLKEM768_X25519 : HPKE.kem_X25519_SHA256;
    byte[] key = enclave.hybridKey().orElseGet(enclave::hpkeKey);
    HPKE hpke = new HPKE(HPKE.mode_base, kem, HPKE.kdf_HKDF_SHA256, HPKE.aead_AES_GCM256);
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
            .issueServer(replica.name(), enclave.tlsKey(), replica.hosts(), notAfter, evidence);
    FieldWriter out = new FieldWriter().i32(format(state));
    if (format(state) >= 2) {
      out.i32(state.requiresTls13() ? 1 : 0);
    }
    if (format(state) >= 3) {
      out.bytes(state.ledger().encoded());
    }
    out.i64(state.serial())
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

package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Sequence;
import org.securekeeper.base.FieldWriter;

/** The owner as a client of its own cluster, whom neither the policy nor an ACL stops. */
public final class OwnerClient {
  /** The enclave knows it too. No issued client has it, since those have only a CN. */
  public static final String SUBJECT = "OU=SecureKeeper owner";

  private OwnerClient() {}

  /** The id under which an enclave knows this client: its CA's key, and its subject. */
  public static byte[] principal(OwnerState state) throws IOException {
    ASN1Sequence info =
        ASN1Sequence.getInstance(
            state.clients().authority().certificate().getPublicKey().getEncoded());
    FieldWriter content = new FieldWriter();
    for (ASN1Encodable field : info) {
      content.raw(field.toASN1Primitive().getEncoded());
    }
    return new FieldWriter().bytes(content.toBytes()).raw(SUBJECT.getBytes(UTF_8)).toBytes();
  }

  /** A PKCS#12 store with a new key, its certificate for a day, and the server CA. */
  public static byte[] newStore(OwnerState state, char[] password) throws IOException {
    KeyPair pair = Authority.newKeyPair();
    X509Certificate certificate =
        state
            .clients()
            .authority()
            .issueOwner(pair.getPublic(), Instant.now().plus(Duration.ofDays(1)));
    return ClientFolder.store(state, certificate, pair.getPrivate(), password);
  }
}

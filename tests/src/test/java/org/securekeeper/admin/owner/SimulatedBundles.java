package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.Op;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceVerifier;
import org.securekeeper.evidence.TrustPolicy;
import org.securekeeper.server.provision.Founding;

/**
 * Sealed files for any founding, in microseconds. One is provisioned in earnest. The others are
 * that one with another founding, sealed again under the public key of the software backend.
 */
public final class SimulatedBundles {
  private static final int SALT = 32;
  private static final OwnerState STATE = OwnerState.generate(false);
  static final Keyset KEYS = STATE.keyset();
  private static final SimulatedBundles PAUSED = new SimulatedBundles();

  private final byte[] salt;
  private final SecretKeySpec key;
  private final String head;
  private final byte[] pages;

  private SimulatedBundles() {
    try {
      FieldReader file = new FieldReader(provision());
      byte[] sealed = file.bytes();
      pages = file.raw(file.remaining());
      salt = Arrays.copyOf(sealed, SALT);
      byte[] secret = Keyset.hmac(salt, Backend.SOFTWARE.measurement());
      key =
          new SecretKeySpec(
              Keyset.hmac(secret, "securekeeper software seal\1".getBytes(US_ASCII)), "AES");
      head = text(cipher(Cipher.DECRYPT_MODE).doFinal(sealed, SALT, sealed.length - SALT));
    } catch (Exception e) {
      throw new AssertionError("Cannot provision the first bundle", e);
    }
  }

  public static ByteBuffer sealed(Founding founding) {
    try {
      return PAUSED.with(founding);
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  private ByteBuffer with(Founding founding) throws GeneralSecurityException {
    String pause = field(STATE.ledger().encoded());
    int at = head.indexOf(pause);
    String changed =
        head.substring(0, at) + field(founding.encode()) + head.substring(at + pause.length());
    byte[] sealed = cipher(Cipher.ENCRYPT_MODE).doFinal(changed.getBytes(ISO_8859_1));
    return direct(new FieldWriter().i32(SALT + sealed.length).raw(salt).raw(sealed).raw(pages));
  }

  private static ByteBuffer provision() throws Exception {
    STATE.setLedger(LedgerSetting.NEVER_ON.in(LedgerSetting.Mode.ENABLING, 1));
    STATE.roster().add("replica", List.of("localhost"));
    OwnerKey owner = STATE.ownerKey();
    byte[] nonce = new byte[32];
    try (Enclave enclave = Enclave.create(Backend.SOFTWARE)) {
      Evidence evidence = Evidence.parse(enclave.attest(owner.publicKey(), nonce));
      TrustPolicy trust =
          TrustPolicy.insecureAllowSoftware()
              .withMeasurements(List.of(HexFormat.of().formatHex(Backend.SOFTWARE.measurement())));
      byte[] grant =
          Grants.make(
              STATE,
              STATE.roster().get("replica"),
              new EvidenceVerifier(trust, CollateralSource.none())
                  .verify(evidence, owner.publicKey(), nonce),
              owner,
              Instant.now());
      return enclave.call(Op.INSTALL, direct(new FieldWriter().raw(grant)));
    }
  }

  private Cipher cipher(int mode) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, key, new GCMParameterSpec(128, new byte[12]));
    return cipher;
  }

  private static String field(byte[] content) {
    return text(new FieldWriter().bytes(content).toBytes());
  }

  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  private static ByteBuffer direct(FieldWriter content) {
    byte[] bytes = content.toBytes();
    return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
  }
}

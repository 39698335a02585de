package org.securekeeper.admin.owner;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.text.Normalizer;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.params.Argon2Parameters;

/** AES-256-GCM under a key that Argon2id derives from the owner's passphrase. */
final class PassphraseKey {
  record Argon2id(int memoryKib, int passes, int lanes, String salt) {}

  record Encrypted(Argon2id argon2id, String nonce, String ciphertext) {}

  private final Argon2id costs;
  private final SecretKeySpec key;

  private PassphraseKey(String passphrase, Argon2id costs) {
    Argon2BytesGenerator generator = new Argon2BytesGenerator();
    generator.init(
        new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
            .withVersion(Argon2Parameters.ARGON2_VERSION_13)
            .withMemoryAsKB(costs.memoryKib())
            .withIterations(costs.passes())
            .withParallelism(costs.lanes())
            .withSalt(bytes(costs.salt()))
            .build());
    byte[] derived = new byte[32];
    // Systems differ in how they spell an accented letter.
    generator.generateBytes(
        Normalizer.normalize(passphrase, Normalizer.Form.NFC).getBytes(StandardCharsets.UTF_8),
        derived);
    this.costs = costs;
    this.key = new SecretKeySpec(derived, "AES");
  }

  /** With RFC 9106's second recommended costs. */
  static PassphraseKey create(String passphrase) {
    return new PassphraseKey(
        passphrase, new Argon2id(64 * 1024, 3, 4, text(Secret.randomBytes(16))));
  }

  static PassphraseKey derive(String passphrase, Encrypted stored) {
    return new PassphraseKey(passphrase, stored.argon2id());
  }

  boolean hasSaltOf(Encrypted stored) {
    return costs.equals(stored.argon2id());
  }

  Encrypted encrypt(byte[] plain) {
    byte[] nonce = Secret.randomBytes(12);
    try {
      return new Encrypted(
          costs, text(nonce), text(cipher(Cipher.ENCRYPT_MODE, nonce).doFinal(plain)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK has no AES-256-GCM", e);
    }
  }

  /** Empty if the passphrase is wrong. */
  Optional<byte[]> decrypt(Encrypted stored) {
    try {
      return Optional.of(
          cipher(Cipher.DECRYPT_MODE, bytes(stored.nonce())).doFinal(bytes(stored.ciphertext())));
    } catch (AEADBadTagException e) {
      return Optional.empty();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK has no AES-256-GCM", e);
    }
  }

  private Cipher cipher(int mode, byte[] nonce) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, key, new GCMParameterSpec(128, nonce));
    return cipher;
  }

  private static String text(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  private static byte[] bytes(String text) {
    return Base64.getDecoder().decode(text);
  }
}

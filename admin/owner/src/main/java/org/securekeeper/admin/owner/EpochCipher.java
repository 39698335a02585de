package org.securekeeper.admin.owner;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Optional;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** AES-256-GCM for numbered messages, under a key for one use that derives from a key epoch. */
public final class EpochCipher {
  private static final int TAG_BYTES = 16;

  private final SecretKeySpec key;
  private final int epoch;

  /** Finding a cipher and expanding its key cost more than a block of a backup does. */
  private @Nullable Cipher cipher;

  private EpochCipher(byte[] key, int epoch) {
    this.key = new SecretKeySpec(key, "AES");
    this.epoch = epoch;
  }

  /** Empty if the folder lacks the epoch. {@code id} is random, and names one run of numbers. */
  public static Optional<EpochCipher> of(OwnerState state, int epoch, String label, byte[] id) {
    return state
        .keysets()
        .flatMap(keys -> keys.derive(epoch, label, id).stream())
        .findFirst()
        .map(key -> new EpochCipher(key, epoch));
  }

  /** Under a key for one use that derives from no epoch. */
  static EpochCipher under(byte[] key) {
    return new EpochCipher(key, 0);
  }

  public byte[] seal(long number, byte[] plain) {
    return run(Cipher.ENCRYPT_MODE, number, new byte[0], plain).orElseThrow();
  }

  /** Empty unless it is genuine. */
  public Optional<byte[]> open(long number, byte[] sealed) {
    return open(number, new byte[0], sealed);
  }

  /** The same, for a message that was sealed with associated data. */
  public Optional<byte[]> open(long number, byte[] associated, byte[] sealed) {
    return sealed.length < TAG_BYTES
        ? Optional.empty()
        : run(Cipher.DECRYPT_MODE, number, associated, sealed);
  }

  private synchronized Optional<byte[]> run(
      int mode, long number, byte[] associated, byte[] input) {
    byte[] nonce = ByteBuffer.allocate(12).putInt(epoch).putLong(number).array();
    try {
      if (cipher == null) {
        cipher = Cipher.getInstance("AES/GCM/NoPadding");
      }
      cipher.init(mode, key, new GCMParameterSpec(8 * TAG_BYTES, nonce));
      cipher.updateAAD(associated);
      return Optional.of(cipher.doFinal(input));
    } catch (AEADBadTagException e) {
      return Optional.empty();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JRE has AES-GCM", e);
    }
  }
}

package org.securekeeper.admin.owner;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Key material in the owner's folder. It shows nothing when printed. */
final class Secret {
  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] bytes;

  Secret(byte[] bytes) {
    this.bytes = bytes.clone();
  }

  static Secret generate() {
    return new Secret(randomBytes(32));
  }

  static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  byte[] reveal() {
    return bytes.clone();
  }

  String toBase64() {
    return Base64.getEncoder().encodeToString(bytes);
  }

  /** Compares in constant time. */
  boolean matches(byte[] candidate) {
    return MessageDigest.isEqual(bytes, candidate);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Secret secret && matches(secret.bytes);
  }

  /** A hash would show something of the secret. */
  @Override
  public int hashCode() {
    return 0;
  }

  @Override
  public String toString() {
    return "(secret)";
  }
}

package org.securekeeper.enclave;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The hashes that measurements are made of. */
final class Digests {
  private Digests() {}

  static byte[] of(String algorithm, byte[]... parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance(algorithm);
      for (byte[] part : parts) {
        digest.update(part);
      }
      return digest.digest();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has " + algorithm + ".", e);
    }
  }
}

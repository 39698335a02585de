package org.securekeeper.admin.owner;

import java.util.ArrayList;
import java.util.List;

/**
 * The hashes of a folder's states, oldest first, up to the one with {@code serial}. A state lists
 * the hashes before its own, so each hash stands for all the changes that led to it.
 */
record History(long serial, List<String> hashes) {
  /** In hex digits. What is hashed holds secrets, so nobody outside can search for a collision. */
  static final int HASH_LENGTH = 32;

  private static final int MAX_ANCESTORS = 10_000;

  static History of(OwnerState state) {
    List<String> hashes = new ArrayList<>(state.ancestors());
    hashes.add(state.hash());
    return new History(state.serial(), hashes);
  }

  static String hash(byte[] content) {
    return Certificates.sha256(content).substring(0, HASH_LENGTH);
  }

  String head() {
    return hashes.get(hashes.size() - 1);
  }

  /** What the next state lists. */
  List<String> asAncestors() {
    return hashes.subList(Math.max(0, hashes.size() - MAX_ANCESTORS), hashes.size());
  }

  /** Whether that state is no part of this history. One from before its start cannot be judged. */
  boolean lacks(long otherSerial, String hash) {
    long back = serial - otherSerial;
    return back < 0
        || (back < hashes.size() && !hashes.get(hashes.size() - 1 - (int) back).equals(hash));
  }
}

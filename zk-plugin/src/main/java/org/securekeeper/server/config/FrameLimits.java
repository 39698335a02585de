package org.securekeeper.server.config;

import org.apache.jute.BinaryInputArchive;
import org.securekeeper.base.ExplainedException;

/**
 * Ciphertext is longer than what it hides. So the user's {@code jute.maxbuffer} is enforced by the
 * enclave on plaintext, and ZooKeeper behind it runs with a larger one.
 *
 * @param plaintextFrame the user's limit
 */
public record FrameLimits(int plaintextFrame) {
  private static final String MAX_BUFFER = "jute.maxbuffer";
  private static final String EXTRA_SIZE = "zookeeper.jute.maxbuffer.extrasize";
  private static final int STOCK_DEFAULT = 0xfffff;
  private static final int ENCLAVE_LIMIT = 64 << 20;

  /** The worst growth of a request: {@code /a} is stored in 45 bytes. */
  private static final int GROWTH = 24;

  /** Reads the user's limit and raises ZooKeeper's. Call it once, before any record is read. */
  public static FrameLimits raise() {
    int user = Integer.getInteger(MAX_BUFFER, STOCK_DEFAULT);
    if (user < 1024 || user > ENCLAVE_LIMIT) {
      throw new ExplainedException(
          "%s is %d: set it to a number from 1024 to %d"
              .formatted(MAX_BUFFER, user, ENCLAVE_LIMIT));
    }
    int inner = grown(Math.max(user, STOCK_DEFAULT));
    int extra = Math.max(inner, grown(Integer.getInteger(EXTRA_SIZE, 0)));
    System.setProperty(MAX_BUFFER, Integer.toString(inner));
    System.setProperty(EXTRA_SIZE, Integer.toString(extra));
    if (BinaryInputArchive.maxBuffer != inner) {
      throw new ExplainedException(
          "ZooKeeper read jute.maxbuffer before SecureKeeper could raise it: run the server in a"
              + " JVM of its own");
    }
    return new FrameLimits(user);
  }

  /** The most that an enclave takes in one reply, and that a session's ephemeral paths may fill. */
  public int storedFrame() {
    return grown(plaintextFrame);
  }

  /** The most that a multiRead may bring back. An enclave with several clients takes less. */
  public int multiReadBytes(boolean sharedEnclaves) {
    int shared = 8 * Math.max(plaintextFrame, STOCK_DEFAULT);
    return sharedEnclaves ? Math.min(shared, storedFrame()) : storedFrame();
  }

  private static int grown(int size) {
    return (int) Math.max(0, Math.min((long) size * GROWTH, Integer.MAX_VALUE / 2));
  }
}

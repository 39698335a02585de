package org.securekeeper.server.config;

import org.apache.jute.BinaryInputArchive;
import org.securekeeper.base.ExplainedException;

/**
 * Ciphertext is longer than what it hides. So the user's {@code jute.maxbuffer} is enforced by the
 * enclave on plaintext, and ZooKeeper behind it runs with a larger one.
 *
 * @param plaintextFrame the user's limit
 * @param multiReadParts the user's limit, or at most 0 for none. The enclave enforces this too,
 *     since a read under cover has more parts than its client asked for
 * @param multiReadBytes the most stored bytes that a multiRead may bring back
 */
public record FrameLimits(int plaintextFrame, int multiReadParts, int multiReadBytes) {
  private static final String MAX_BUFFER = "jute.maxbuffer";
  private static final String EXTRA_SIZE = "zookeeper.jute.maxbuffer.extrasize";
  private static final String MAX_PARTS = "zookeeper.multiRead.maxOps";
  private static final String MAX_BYTES = "zookeeper.multiRead.maxResponseBytes";
  private static final int STOCK_DEFAULT = 0xfffff;
  private static final int ENCLAVE_LIMIT = 64 << 20;

  /** The worst growth of a request: {@code /a} is stored in 45 bytes. */
  private static final int GROWTH = 24;

  /** Reads the user's limits and sets ZooKeeper's. Call it once, before any record is read. */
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
    int parts = Integer.getInteger(MAX_PARTS, 1000);
    long chosen = Long.getLong(MAX_BYTES, 64 << 20);
    // What an enclave takes in one reply while it has other clients.
    int fits = Math.min(8 * Math.max(user, STOCK_DEFAULT), grown(user));
    int bytes = (int) (chosen > 0 ? Math.min(chosen, fits) : fits);
    System.setProperty(MAX_PARTS, "0");
    System.setProperty(MAX_BYTES, Integer.toString(bytes));
    return new FrameLimits(user, parts, bytes);
  }

  /** The most that a session's ephemeral paths may fill. */
  public int storedFrame() {
    return grown(plaintextFrame);
  }

  private static int grown(int size) {
    return (int) Math.max(0, Math.min((long) size * GROWTH, Integer.MAX_VALUE / 2));
  }
}

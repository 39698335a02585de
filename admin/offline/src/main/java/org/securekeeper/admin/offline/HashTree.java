package org.securekeeper.admin.offline;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A hash tree in the shape of the node tree: a node's hash covers its entry and then its children's
 * hashes. It is fed parents first, and holds one unfinished hash for each level.
 */
final class HashTree {
  private final Deque<MessageDigest> open = new ArrayDeque<>();

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JRE has SHA-256", e);
    }
  }

  void add(int depth, byte[] entry) throws IOException {
    if (depth > open.size() || depth < (open.isEmpty() ? 0 : 1)) {
      throw new IOException("the entries do not form a tree");
    }
    closeDownTo(depth);
    MessageDigest node = sha256();
    node.update(entry);
    open.push(node);
  }

  byte[] root() {
    closeDownTo(1);
    return open.pop().digest();
  }

  private void closeDownTo(int levels) {
    while (open.size() > levels) {
      byte[] child = open.pop().digest();
      open.element().update(child);
    }
  }
}

package org.securekeeper.server.entry;

import java.util.Collection;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.server.DataNode;
import org.jspecify.annotations.Nullable;

/** Upper bounds on the stored bytes of replies, taken without writing those replies. */
final class ReplySizes {
  /** Covers the headers and the stat of a reply, or of one part of a multiRead. */
  private static final int OVERHEAD = 128;

  private ReplySizes() {}

  /** Of a node's listing or its value, as it is now. */
  static long of(@Nullable DataNode node, boolean lists) {
    if (node == null) {
      return OVERHEAD;
    }
    synchronized (node) {
      return lists ? of(node.getChildren()) : of(node.getData());
    }
  }

  static long of(OpResult result) {
    if (result instanceof OpResult.GetChildrenResult listing) {
      return of(listing.getChildren());
    }
    return result instanceof OpResult.GetDataResult read ? of(read.getData()) : OVERHEAD;
  }

  private static long of(byte @Nullable [] data) {
    return OVERHEAD + (data == null ? 0L : data.length);
  }

  private static long of(Collection<String> names) {
    long bytes = OVERHEAD;
    for (String name : names) {
      bytes += Integer.BYTES + name.length();
    }
    return bytes;
  }
}

package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Collection;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.ZKDatabase;
import org.jspecify.annotations.Nullable;

/** Upper bounds on the stored bytes of replies, taken without making those replies. */
final class ReplySizes {
  /** Covers the headers and the stat of a reply, or of one part of a multiRead. */
  private static final int OVERHEAD = 128;

  private ReplySizes() {}

  /** Of a getData or a listing, as the tree is now. Reads the request to its end. */
  static long ofRead(ZKDatabase tree, int opcode, ByteBuffer request) {
    int length = request.getInt();
    int start = request.arrayOffset() + request.position();
    DataNode node = tree.getNode(new String(request.array(), start, length, UTF_8));
    request.position(request.position() + length + 1);
    if (node == null) {
      return OVERHEAD;
    }
    synchronized (node) {
      return opcode == OpCode.getData ? of(node.getData()) : of(node.getChildren());
    }
  }

  /** Stops counting past the limit. */
  static long ofMultiRead(ZKDatabase tree, ByteBuffer request, int limit) {
    long bytes = 0;
    for (int opcode = request.getInt(); opcode != -1 && bytes <= limit; opcode = request.getInt()) {
      bytes += ofRead(tree, opcode, request.position(request.position() + 1 + Integer.BYTES));
    }
    return bytes;
  }

  /** Stops counting past the limit. The results of writes count as nothing. */
  static long of(MultiResponse results, int limit) {
    long bytes = 0;
    for (OpResult result : results) {
      if (result instanceof OpResult.GetDataResult read) {
        bytes += of(read.getData());
      } else if (result instanceof OpResult.GetChildrenResult listing && bytes <= limit) {
        bytes += of(listing.getChildren());
      }
    }
    return bytes;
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

package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.jute.InputArchive;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.FieldWriter;

/**
 * The start of a checkpoint file.
 *
 * @param keyMark tells which name key, and so which cluster, the state is under
 */
record CheckpointHeader(String keyMark, long zxid, long epochSecond, int nodes) {
  private static final int MAGIC = 0x534b4350; // "SKCP"
  private static final int FORMAT = 1;

  static CheckpointHeader read(InputArchive in, Path file) throws IOException {
    if (in.readInt("magic") != MAGIC) {
      throw new CommandException(
          file + " is not a checkpoint. Give a file that `securekeeper checkpoint` wrote.");
    }
    int format = in.readInt("format");
    if (format != FORMAT) {
      throw new CommandException(
          "%s is a checkpoint of format %s, and this version reads format %s. Upgrade SecureKeeper."
              .formatted(file, format, FORMAT));
    }
    String keyMark = in.readString("keyMark");
    CheckpointHeader header =
        new CheckpointHeader(
            keyMark, in.readLong("zxid"), in.readLong("time"), in.readInt("nodes"));
    if (keyMark == null || header.nodes < 1) {
      throw new IOException("the header is not well formed");
    }
    return header;
  }

  byte[] encode() {
    return new FieldWriter()
        .i32(MAGIC)
        .i32(FORMAT)
        .string(keyMark)
        .i64(zxid)
        .i64(epochSecond)
        .i32(nodes)
        .toBytes();
  }

  /** What the owner signs. */
  byte[] statement(byte[] root) {
    return new FieldWriter().raw(encode()).raw(root).toBytes();
  }
}

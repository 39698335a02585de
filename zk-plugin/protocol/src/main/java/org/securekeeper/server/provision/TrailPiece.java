package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * Bytes of one file of a replica's audit trail, on their way to the owner. A piece without bytes
 * only asks how much of that file the owner has.
 *
 * @param file the chain id and nonce of the file's first record, in hex. A file's name would not
 *     do: after a disk is replaced, other records come under the same names.
 */
@SuppressWarnings("ArrayRecordComponent")
public record TrailPiece(String file, long position, byte[] bytes) {
  public static final int MAX_BYTES = 192 << 10;

  /** The file in a trail's folder that holds the name of its replica. */
  public static final String LABEL = "replica.name";

  /** Says that all has been sent which was recorded before the previous such piece. */
  public static final TrailPiece END = new TrailPiece("", 0, new byte[0]);

  public boolean isEnd() {
    return file.isEmpty();
  }

  byte[] encode() {
    return new FieldWriter().string(file).i64(position).bytes(bytes).toBytes();
  }

  static Optional<TrailPiece> decode(byte[] encoded) throws ProtocolException {
    if (encoded.length == 0) {
      return Optional.empty();
    }
    FieldReader in = new FieldReader(encoded);
    TrailPiece piece = new TrailPiece(in.text(64), in.i64(), in.bytes());
    in.end();
    if (!piece.file.matches("[0-9a-f]*")) {
      throw new ProtocolException("its piece of the audit trail names no file");
    }
    return Optional.of(piece);
  }
}

package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a witness has on its disk: the highest committed head that it was shown. It travels with an
 * HMAC behind it, and reading one proves nothing.
 *
 * @param number the generation's
 * @param height -1 if it has no head of this generation
 * @param closed whether it takes no further head of this generation
 */
@SuppressWarnings("ArrayRecordComponent")
public record Note(
    UUID witness, long number, UUID generation, long height, byte[] hash, boolean closed) {
  public static Note withoutHead(UUID witness, long number, UUID generation) {
    return new Note(witness, number, generation, -1, new byte[Statement.HASH_LENGTH], false);
  }

  public byte[] encode() {
    FieldWriter out = new FieldWriter().id(witness).i64(number).id(generation);
    return out.i64(height).raw(hash).i32(closed ? 1 : 0).toBytes();
  }

  /** Leaves whatever follows the note unread. */
  public static Note decode(byte[] encoded) throws ProtocolException {
    FieldReader in = new FieldReader(encoded);
    return new Note(
        in.id(), in.i64(), in.id(), in.i64(), in.raw(Statement.HASH_LENGTH), in.i32() != 0);
  }
}

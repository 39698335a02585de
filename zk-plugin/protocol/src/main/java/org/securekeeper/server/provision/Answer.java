package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.Internal;

/**
 * The owner's answer to a {@link Request}. A part that does not apply is empty, so an answer with
 * nothing but a serial says that the replica is up to date.
 *
 * @param serial the owner's, or 0 for a stranger
 * @param refusal why the replica gets no bundle
 * @param nonce a challenge, for the next request to answer with evidence
 * @param grant a bundle, which only the attested enclave can open
 * @param dismissed those of the request's unknown epochs that the owner does not have either
 */
@SuppressWarnings("ArrayRecordComponent")
public record Answer(
    long serial, String refusal, byte[] nonce, byte[] grant, List<Integer> dismissed) {
  @Internal public static final int MAX_BYTES = 32 << 20;

  /** "SKA1". */
  private static final int MAGIC = 0x534b4131;

  public static Answer current(long serial, List<Integer> dismissed) {
    return new Answer(serial, "", new byte[0], new byte[0], dismissed);
  }

  public static Answer granted(long serial, byte[] grant, List<Integer> dismissed) {
    return new Answer(serial, "", new byte[0], grant, dismissed);
  }

  public static Answer refused(long serial, String reason) {
    return new Answer(serial, reason, new byte[0], new byte[0], List.of());
  }

  public Answer withChallenge(byte[] challenge) {
    return new Answer(serial, refusal, challenge, grant, dismissed);
  }

  public boolean isRefusal() {
    return !refusal.isEmpty();
  }

  public byte[] encode() {
    return new FieldWriter()
        .i32(MAGIC)
        .i64(serial)
        .string(refusal)
        .bytes(nonce)
        .bytes(grant)
        .list(dismissed, FieldWriter::i32)
        .toBytes();
  }

  public static Answer decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    if (in.i32() != MAGIC) {
      throw new ProtocolException("it is not an owner's answer of version 1");
    }
    Answer answer = new Answer(in.i64(), in.text(64 * 1024), in.bytes(), in.bytes(), in.integers());
    in.end();
    if ((answer.nonce.length != 0 && answer.nonce.length != 32)
        || answer.dismissed.size() > Request.MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("its challenge or its list of epochs has the wrong length");
    }
    return answer;
  }
}

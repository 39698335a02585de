package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * The owner's answer to a {@link Request}. A part that does not apply is empty, so an answer with
 * nothing but a serial says that the replica is up to date.
 *
 * @param serial the owner's, or 0 for a stranger
 * @param refusal why the replica gets no bundle
 * @param nonce a challenge, for the next request to answer with evidence
 * @param grant a bundle, which only the attested enclave can open
 * @param dismissed those of the request's unknown epochs that the owner does not have either
 * @param witness the highest statement that the owner has seen, for a request that reports a ledger
 * @param receipt comes with a grant, for the replica to keep and to show with each request
 */
@SuppressWarnings("ArrayRecordComponent")
public record Answer(
    long serial,
    String refusal,
    byte[] nonce,
    byte[] grant,
    List<Integer> dismissed,
    Versions speaks,
    byte[] witness,
    byte[] receipt) {
  public static final int MAX_BYTES = 32 << 20;

  /** "SKA1". */
  private static final int MAGIC = 0x534b4131;

  /** An answer of protocol 1, which states no versions. */
  public Answer(long serial, String refusal, byte[] nonce, byte[] grant, List<Integer> dismissed) {
    this(serial, refusal, nonce, grant, dismissed, Versions.FIRST);
  }

  public Answer(
      long serial,
      String refusal,
      byte[] nonce,
      byte[] grant,
      List<Integer> dismissed,
      Versions speaks) {
    this(serial, refusal, nonce, grant, dismissed, speaks, new byte[0], new byte[0]);
  }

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
    return new Answer(serial, refusal, challenge, grant, dismissed, speaks, witness, receipt);
  }

  public Answer withWitness(byte[] statement) {
    return new Answer(serial, refusal, nonce, grant, dismissed, speaks, statement, receipt);
  }

  public Answer withReceipt(byte[] signed) {
    return new Answer(serial, refusal, nonce, grant, dismissed, speaks, witness, signed);
  }

  /**
   * States the owner's versions, witness and receipt, unless the replica would not understand them.
   */
  public Answer to(Request request) {
    Versions stated = request.speaks().equals(Versions.FIRST) ? Versions.FIRST : Versions.OURS;
    byte[] shown = request.ledger().isPresent() ? witness : new byte[0];
    byte[] given = stated.equals(Versions.FIRST) ? new byte[0] : receipt;
    return new Answer(serial, refusal, nonce, grant, dismissed, stated, shown, given);
  }

  public boolean isRefusal() {
    return !refusal.isEmpty();
  }

  public byte[] encode() {
    FieldWriter out =
        new FieldWriter()
            .i32(MAGIC)
            .i64(serial)
            .string(refusal)
            .bytes(nonce)
            .bytes(grant)
            .list(speaks.appendTo(dismissed, Versions.OF_OWNER), FieldWriter::i32);
    if (witness.length > 0 || receipt.length > 0) {
      out.bytes(witness);
    }
    return (receipt.length == 0 ? out : out.bytes(receipt)).toBytes();
  }

  public static Answer decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    Versions.expectMagic(in, MAGIC, "an owner's answer");
    Answer answer = new Answer(in.i64(), in.text(64 * 1024), in.bytes(), in.bytes(), in.integers());
    byte[] witness = in.remaining() == 0 ? new byte[0] : in.bytes();
    byte[] receipt = in.remaining() == 0 ? new byte[0] : in.bytes();
    in.end();
    if ((answer.nonce.length != 0 && answer.nonce.length != 32)
        || receipt.length > Request.MAX_RECEIPT_BYTES
        || answer.dismissed.size() > Request.MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("its challenge, receipt or list of epochs has the wrong length");
    }
    return new Answer(
        answer.serial,
        answer.refusal,
        answer.nonce,
        answer.grant,
        Versions.epochsIn(answer.dismissed),
        Versions.in(answer.dismissed, Versions.OF_OWNER),
        witness,
        receipt);
  }
}

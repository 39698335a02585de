package org.securekeeper.server.provision;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a replica shows to a witness, on a connection of its own to the attestation service. The
 * enrolment's credential follows it.
 *
 * @param statement empty while the replica's ledger has no state
 * @param notes signed ones of other witnesses, which have no link to each other
 * @param date the signed {@link LedgerDate} of the last nonce, or none
 */
@SuppressWarnings("ArrayRecordComponent")
public record WitnessCall(
    String replica, Optional<Statement> statement, List<byte[]> notes, byte[] date) {
  private static final String MAGIC = "SKW";
  private static final int MAX_NOTES = 64;

  /** The witness's signed {@link Note}, and a fresh nonce for the leader to commit. */
  public record Reply(byte[] note, byte[] nonce) {
    public byte[] encode() {
      return new FieldWriter().bytes(note).bytes(nonce).toBytes();
    }

    public static Reply decode(byte[] encoded) throws ProtocolException {
      FieldReader in = new FieldReader(encoded);
      Reply reply = new Reply(in.bytes(), in.bytes());
      in.end();
      return reply;
    }
  }

  public static boolean isIn(byte[] message) {
    return new String(message, 0, Math.min(message.length, MAGIC.length()), US_ASCII).equals(MAGIC);
  }

  public byte[] encode() {
    return Protocol.begin(MAGIC, Protocol.VERSION)
        .string(replica)
        .bytes(statement.map(Statement::signed).orElse(new byte[0]))
        .list(notes, FieldWriter::bytes)
        .bytes(date)
        .toBytes();
  }

  /** Reads a call without the credential. */
  public static WitnessCall decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    if (Protocol.expect(in, MAGIC, "a call to a witness") != Protocol.VERSION) {
      throw new ProtocolException("it is of another release");
    }
    String replica = in.text(64);
    byte[] signed = in.bytes();
    List<byte[]> notes = in.list(FieldReader::bytes);
    byte[] date = in.bytes();
    in.end();
    if (notes.size() > MAX_NOTES) {
      throw new ProtocolException("it has more than " + MAX_NOTES + " notes");
    }
    return new WitnessCall(
        replica,
        signed.length == 0 ? Optional.empty() : Optional.of(Statement.decode(signed)),
        notes,
        date);
  }
}

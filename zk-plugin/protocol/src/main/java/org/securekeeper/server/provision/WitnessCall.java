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
 * enrolment's credential follows it, and the answer is the witness's signed {@link Note}.
 *
 * @param statement empty while the replica's ledger has no state
 * @param notes signed ones of other witnesses, which have no link to each other
 */
public record WitnessCall(String replica, Optional<Statement> statement, List<byte[]> notes) {
  private static final String MAGIC = "SKW";
  private static final int MAX_NOTES = 64;

  public static boolean isIn(byte[] message) {
    return new String(message, 0, Math.min(message.length, MAGIC.length()), US_ASCII).equals(MAGIC);
  }

  public byte[] encode() {
    return Protocol.begin(MAGIC, Protocol.VERSION)
        .string(replica)
        .bytes(statement.map(Statement::signed).orElse(new byte[0]))
        .list(notes, FieldWriter::bytes)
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
    in.end();
    if (notes.size() > MAX_NOTES) {
      throw new ProtocolException("it has more than " + MAX_NOTES + " notes");
    }
    return new WitnessCall(
        replica,
        signed.length == 0 ? Optional.empty() : Optional.of(Statement.decode(signed)),
        notes);
  }
}

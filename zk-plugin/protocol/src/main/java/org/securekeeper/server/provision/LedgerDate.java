package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.Optional;
import java.util.UUID;
import org.securekeeper.base.FieldReader;

/**
 * A ledger's word that a nonce of the owner's service is committed at this height. Reading one
 * proves nothing: only its HMAC does, and the nonce's.
 *
 * @param nonce the time at which the service made it, and an HMAC
 */
@SuppressWarnings("ArrayRecordComponent")
public record LedgerDate(long number, UUID generation, long height, byte[] nonce) {
  /** Empty for bytes of another shape, as for none. */
  public static Optional<LedgerDate> decode(byte[] signed) {
    try {
      FieldReader in = new FieldReader(signed);
      return Optional.of(
          new LedgerDate(in.i64(), in.id(), in.i64(), in.raw(Long.BYTES + Statement.MAC_LENGTH)));
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }

  /** Whether the nonce is among what this statement says is committed. */
  public boolean isIn(Statement statement) {
    return generation.equals(statement.generation()) && height <= statement.committed().height();
  }
}

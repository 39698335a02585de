package org.securekeeper.server.provision;

import java.net.ProtocolException;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a replica keeps for its owner, and can neither read nor forge. docs/setup.md says why.
 *
 * @param receipt of the newest state of the owner's that it knows, or empty
 * @param heartbeat the first service's latest sign of life, for a standby, or empty
 * @param length of the deposit, which is that state, encrypted; 0 if it has none
 * @param piece of the deposit from {@code offset} on, if the owner has asked for it
 */
@SuppressWarnings("ArrayRecordComponent")
public record Custody(byte[] receipt, byte[] heartbeat, int length, int offset, byte[] piece) {
  public static final Custody NONE = new Custody(new byte[0], new byte[0], 0, 0, new byte[0]);
  public static final int MAX_DEPOSIT_BYTES = 64 << 20;
  public static final int PIECE_BYTES = 128 * 1024;

  /** The deposit's name in a replica's state folder. */
  public static final String FILE = "deposit";

  void write(FieldWriter out) {
    out.bytes(receipt).bytes(heartbeat).i32(length).i32(offset).bytes(piece);
  }

  static Custody read(FieldReader in) throws ProtocolException {
    Custody custody = new Custody(in.bytes(), in.bytes(), in.i32(), in.i32(), in.bytes());
    if (custody.length < 0 || custody.length > MAX_DEPOSIT_BYTES) {
      throw new ProtocolException("its deposit's length is out of range");
    }
    return custody;
  }
}

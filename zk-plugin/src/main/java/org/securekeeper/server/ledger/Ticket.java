package org.securekeeper.server.ledger;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.apache.zookeeper.MultiOperationRecord;
import org.apache.zookeeper.server.ReplyArchive;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;

/** An entry enclave's summary of one write, as far as the leader needs to understand it. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Ticket(byte[] bytes, boolean isAttach, UUID connection, long serial) {
  /** "SKTICKET". */
  private static final long MARK = 0x534b5449434b4554L;

  private static final int TRAILER = Integer.BYTES + Long.BYTES;
  private static final int WRITE = 3;
  private static final int KIND_AT = 1;
  private static final int CONNECTION_AT = 10;
  private static final int SERIAL_AT = 34;

  /** The body of an empty multi with a pulse for a ticket. Any leader takes it for a write's. */
  static byte[] multiWithPulse(byte[] nonces) {
    ByteBuffer pulse = ByteBuffer.allocate(SERIAL_AT + Long.BYTES + nonces.length);
    pulse.put(KIND_AT, (byte) WRITE).put(SERIAL_AT + Long.BYTES, nonces);
    return new FieldWriter()
        .raw(ReplyArchive.serialize(new MultiOperationRecord()))
        .raw(pulse.array())
        .i32(pulse.capacity())
        .i64(MARK)
        .toBytes();
  }

  /** The ticket behind a request's last field, if there is one. */
  static @Nullable Ticket behind(byte @Nullable [] request) {
    if (request == null || request.length < TRAILER) {
      return null;
    }
    ByteBuffer in = ByteBuffer.wrap(request);
    int end = request.length - TRAILER;
    int length = in.getInt(end);
    if (in.getLong(end + Integer.BYTES) != MARK
        || length < SERIAL_AT + Long.BYTES
        || length > end) {
      return null;
    }
    int start = end - length;
    return new Ticket(
        Arrays.copyOfRange(request, start, end),
        request[start + KIND_AT] != WRITE,
        new UUID(in.getLong(start + CONNECTION_AT), in.getLong(start + CONNECTION_AT + Long.BYTES)),
        in.getLong(start + SERIAL_AT));
  }
}

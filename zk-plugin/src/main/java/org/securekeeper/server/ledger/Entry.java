package org.securekeeper.server.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.securekeeper.server.provision.Statement.Seat;

/** One transaction in the form that a ledger hashes. Every replica must make the same bytes. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Entry(byte[] bytes) implements Feed.Item {
  static final int HEADER = 3 * Long.BYTES + Integer.BYTES;

  private static final int OTHER = 0;
  private static final int BIRTH = 1;
  private static final int DEATH = 2;
  private static final int REAP = 3;
  private static final int RECORD = 4;

  static Entry of(TxnHeader header, Record txn) {
    int kind =
        switch (header.getType()) {
          case OpCode.createSession -> BIRTH;
          case OpCode.closeSession -> DEATH;
          case OpCode.deleteContainer -> REAP;
          default -> LogRecord.isIn(txn) ? RECORD : OTHER;
        };
    ByteBuffer rest =
        switch (kind) {
          case REAP -> UTF_8.encode(((DeleteTxn) txn).getPath());
          case RECORD -> LogRecord.in((MultiTxn) txn);
          default -> ByteBuffer.allocate(0);
        };
    ByteBuffer out = ByteBuffer.allocate(HEADER + rest.remaining());
    out.putLong(header.getZxid()).putLong(header.getTime()).putLong(header.getClientId());
    return new Entry(out.putInt(kind).put(rest).array());
  }

  long zxid() {
    return ByteBuffer.wrap(bytes).getLong();
  }

  /** Unless it is a session's birth or end, a container's, or a record of the leader's own. */
  boolean mayWrite() {
    ByteBuffer in = ByteBuffer.wrap(bytes).position(HEADER - Integer.BYTES);
    int kind = in.getInt();
    return kind == OTHER || (kind == RECORD && LogRecord.isTicket(in));
  }

  Optional<List<Seat>> newSeats() {
    ByteBuffer in = ByteBuffer.wrap(bytes).position(HEADER - Integer.BYTES);
    return in.getInt() == RECORD ? LogRecord.seatsIn(in) : Optional.empty();
  }

  @Override
  public int kind() {
    return 1;
  }
}

package org.securekeeper.server.ledger;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * What the ledger adds to ZooKeeper's log: a ticket with its outcome, or new seats. A record is the
 * path of a check at the start of a multi, which ZooKeeper logs and never looks up.
 */
final class LogRecord {
  private static final byte[] PREFIX = "/securekeeper-ledger-1/".getBytes(US_ASCII);
  private static final int START = Integer.BYTES + PREFIX.length;
  private static final int MARK = 0;
  private static final int TICKET = 1;
  private static final int SEATS = 2;
  private static final int NONCE = 3;

  private LogRecord() {}

  static byte[] ofTicket(Ticket ticket, int code, int index, List<byte[]> stamps) {
    FieldWriter out = new FieldWriter().i32(TICKET).bytes(ticket.bytes()).i32(code).i32(index);
    stamps.forEach(out::raw);
    return out.toBytes();
  }

  static byte[] ofSeats(long cutoff, List<Seat> seats) {
    return new FieldWriter()
        .i32(SEATS)
        .i64(cutoff)
        .list(seats, (out, seat) -> seat.write(out))
        .toBytes();
  }

  static byte[] ofNonce(byte[] nonce) {
    return new FieldWriter().i32(NONCE).raw(nonce).toBytes();
  }

  /** It changes nothing, as any record that a ledger does not know. */
  static byte[] ofMark() {
    return new FieldWriter().i32(MARK).toBytes();
  }

  static boolean isTicket(ByteBuffer record) {
    return record.remaining() >= Integer.BYTES && record.getInt() == TICKET;
  }

  /** The seats that a record names, if it is of that kind. */
  static Optional<List<Seat>> seatsIn(ByteBuffer record) {
    try {
      FieldReader in = new FieldReader(record);
      if (in.i32() != SEATS) {
        return Optional.empty();
      }
      in.i64();
      return Optional.of(in.list(Seat::read));
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }

  /** The first part of a multi. Its version says whether the client asked for a multi too. */
  static Txn asPart(byte[] record, boolean askedForMulti) {
    byte[] text = Base64.getUrlEncoder().withoutPadding().encode(record);
    ByteBuffer check = ByteBuffer.allocate(START + text.length + Integer.BYTES);
    check.putInt(PREFIX.length + text.length).put(PREFIX).put(text).putInt(askedForMulti ? 1 : 0);
    return new Txn(OpCode.check, check.array());
  }

  /** Goes by the bytes, since ZooKeeper changes the type of each part of a multi that failed. */
  static boolean isIn(Record txn) {
    if (!(txn instanceof MultiTxn multi) || multi.getTxns().isEmpty()) {
      return false;
    }
    byte[] check = firstPart(multi);
    return check.length >= START + Integer.BYTES
        && Arrays.equals(check, Integer.BYTES, START, PREFIX, 0, PREFIX.length);
  }

  static boolean askedForMulti(MultiTxn wrapped) {
    byte[] check = firstPart(wrapped);
    return check[check.length - 1] != 0;
  }

  /** Empty if the record is damaged. Every ledger then passes over it alike. */
  static ByteBuffer in(MultiTxn wrapped) {
    byte[] check = firstPart(wrapped);
    try {
      return Base64.getUrlDecoder()
          .decode(ByteBuffer.wrap(check, START, check.length - START - Integer.BYTES));
    } catch (IllegalArgumentException e) {
      return ByteBuffer.allocate(0);
    }
  }

  private static byte[] firstPart(MultiTxn multi) {
    return multi.getTxns().get(0).getData();
  }
}

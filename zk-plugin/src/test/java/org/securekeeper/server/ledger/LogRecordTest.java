package org.securekeeper.server.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.ByteBufferInputStream;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.txn.CheckVersionTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement.Seat;

class LogRecordTest {
  private static final TxnHeader HEADER = new TxnHeader(0, 0, 9, 1_000, OpCode.multi);
  private static final List<Seat> SEATS = List.of(new Seat(1, new UUID(2, 3)));

  /** Logs hold this form, so it must never change. */
  @Test
  void zooKeeperReadsARecordOfVersionOneAsACheck() throws IOException {
    Txn part = LogRecord.asPart(LogRecord.ofSeats(7, SEATS), true);
    CheckVersionTxn check = new CheckVersionTxn();
    ByteBufferInputStream.byteBuffer2Record(ByteBuffer.wrap(part.getData()), check);

    assertThat(check)
        .isEqualTo(
            new CheckVersionTxn(
                "/securekeeper-ledger-1/AAAAAgAAAAAAAAAHAAAAAQAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAw",
                1));
    assertThat(Entry.of(HEADER, new MultiTxn(List.of(part))).newSeats()).contains(SEATS);
  }

  /**
   * One replica's log has the first form, and that of another, which caught up later, the second.
   */
  @Test
  void aFailedMultiMakesTheSameEntryOnceZooKeeperHasRetypedIt() {
    Txn error = new Txn(OpCode.error, new FieldWriter().i32(-101).toBytes());
    MultiTxn failed =
        new MultiTxn(List.of(LogRecord.asPart("ticket".getBytes(UTF_8), false), error));
    byte[] before = Entry.of(HEADER, failed).bytes();

    new DataTree().processTxn(HEADER, failed);

    assertThat(failed.getTxns()).allMatch(part -> part.getType() == OpCode.error);
    assertThat(Entry.of(HEADER, failed).bytes())
        .isEqualTo(before)
        .endsWith("ticket".getBytes(UTF_8));
  }

  @Test
  void aTrailerThatDoesNotFitItsRequestIsNoTicket() {
    for (int length : new int[] {-1, 0, 41, 61, Integer.MAX_VALUE}) {
      assertThat(Ticket.behind(withTrailer(length))).isNull();
    }
    assertThat(Ticket.behind(withTrailer(60))).isNotNull();
  }

  private static byte[] withTrailer(int length) {
    return new FieldWriter()
        .raw(new byte[60])
        .i32(length)
        .raw("SKTICKET".getBytes(UTF_8))
        .toBytes();
  }
}
